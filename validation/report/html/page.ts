import { Markup, markup } from "../markup.js";
import type { CommandRecord, Report } from "../types.js";
import { SIMULATED_NOTICE, VERDICT_TITLE } from "../wording.js";
import { checksSection } from "./checks.js";
import { CommandIndex } from "./commands.js";
import { curvesSection } from "./curves.js";
import { heatMapSection } from "./heat-map.js";
import { shownCommands } from "./selection.js";
import { STYLE } from "./style.js";
import { culpritsSection, reasonsSection, suspectsSection, verdictHeader } from "./verdict.js";

/** One file that runs no script and loads nothing, so that it can be mailed or kept as a CI artifact. */
export function renderHtml(report: Report, records: CommandRecord[] = []): string {
  const commands = new CommandIndex(shownCommands(report, records));
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${report.simulated && "SIMULATED "}${VERDICT_TITLE[report.verdict]}: ${report.target}</title>
<link rel="icon" href="data:,"><style>${new Markup(STYLE)}</style></head>
<body>${report.simulated && markup`<p class="simulated">${SIMULATED_NOTICE}</p>`}
<main>${verdictHeader(report)}
${culpritsSection(report, commands)}
${suspectsSection(report)}
${reasonsSection(report, commands)}
${heatMapSection(report.measurements.nics)}
${curvesSection(report.measurements)}
${checksSection("Checks", report.checks, commands)}
${checksSection("Preflight", report.preflight, commands)}
${commands.section()}
<footer>Written by llmd-gke.${report.evidence !== "" && markup` Evidence: <span class="name">${report.evidence}</span>`}</footer>
</main></body></html>
`.source;
}
