import { printableLog } from "../escape.js";
import { markup, type Content, type Markup } from "../markup.js";
import type { CommandRecord, Finding } from "../types.js";
import { count } from "../wording.js";

const MAX_LINKS = 8;

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function stream(title: string, output: string): Content {
  return output.trim() !== "" && markup`<h4>${title}</h4><pre tabindex="0">${printableLog(output).trimEnd()}</pre>`;
}

function commandBlock(command: CommandRecord, number: number): Markup {
  const line = command.argv.map(shellWord).join(" ");
  const exit = command.exitCode === null ? "no exit code" : `exit ${command.exitCode}`;
  // The anchor is inside, so that following a link opens the block.
  return markup`<details class="command"><summary><b>#${number}</b> <span class="name">${command.node ?? command.pod}</span>
<code>${line.slice(0, 160)}</code> <span class="quiet">${exit}</span></summary>
<div id="command-${number}">${stream(`Command, in pod ${command.pod}`, line)}${stream("Standard output", command.stdout)}${stream("Standard error", command.stderr)}</div></details>`;
}

/** The commands on the page. Each appears once, and findings link to it by number. */
export class CommandIndex {
  private readonly numbers: Map<string, number>;

  constructor(private readonly commands: CommandRecord[]) {
    this.numbers = new Map(commands.map(({ id }, index) => [id, index + 1]));
  }

  linksFor(findings: Finding[]): Content {
    const cited = [...new Set(findings.flatMap(({ commands }) => commands ?? []))];
    if (cited.length === 0) return false;
    const linked = cited.flatMap((id) => this.numbers.get(id) ?? []).slice(0, MAX_LINKS);
    const links = linked.map((number) => markup` <a href="#command-${number}">#${number}</a>`);
    const rest = cited.length - linked.length;
    return markup`<span class="links">Raw output:${links}${rest > 0 && ` ${links.length > 0 ? "and " : ""}${count(rest, "command")} in the evidence folder`}</span>`;
  }

  section(): Content {
    if (this.commands.length === 0) return false;
    return markup`<section id="commands"><h2>Commands and raw output</h2>
<details class="card"><summary>${count(this.commands.length, "command")} behind the findings above</summary>
${this.commands.map((command, index) => commandBlock(command, index + 1))}</details></section>`;
  }
}
