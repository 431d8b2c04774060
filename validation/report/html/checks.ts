import { markup, type Content, type Markup } from "../markup.js";
import type { Check, Finding } from "../types.js";
import { findingLine, needsAttention, worstFirst } from "../wording.js";
import { badge } from "./badge.js";
import type { CommandIndex } from "./commands.js";
import { shownFindings } from "./selection.js";

const MAX_FINDINGS_WHEN_OPEN = 30;

function findingItem(finding: Finding, commands: CommandIndex): Markup {
  return markup`<li>${badge(finding.status)}<div>${findingLine(finding)} ${commands.linksFor(finding, [finding])}
${finding.fix !== undefined && markup`<p class="fix"><b>Fix</b> ${finding.fix}</p>`}</div></li>`;
}

function findingList(findings: Finding[], commands: CommandIndex): Markup {
  return markup`<ul class="findings">${findings.map((finding) => findingItem(finding, commands))}</ul>`;
}

function checkBlock(check: Check, commands: CommandIndex): Markup {
  const shown = shownFindings(check);
  const notable = shown.filter(needsAttention);
  const others = shown.slice(notable.length);
  const rest = check.findings.length - shown.length;
  const open = notable.length > 0 && notable.length <= MAX_FINDINGS_WHEN_OPEN;
  const otherList = findingList(others, commands);
  return markup`<details class="check"${open && markup` open`}>
<summary>${badge(check.status)}<b class="name">${check.id}</b><span>${check.summary}</span></summary>
${findingList(notable, commands)}
${notable.length > 0 && others.length > 0 ? markup`<details><summary class="quiet">${others.length} with nothing wrong</summary>${otherList}</details>` : otherList}
${rest > 0 && markup`<p class="quiet">And ${rest} more, listed in report.json.</p>`}</details>`;
}

export function checksSection(title: string, checks: Check[], commands: CommandIndex): Content {
  if (checks.length === 0) return false;
  return markup`<section id="${title.toLowerCase()}"><h2>${title}</h2>
<div class="card rows">${worstFirst(checks).map((check) => checkBlock(check, commands))}</div></section>`;
}
