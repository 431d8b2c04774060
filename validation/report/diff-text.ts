import type { Change, MeasurementChange, ReportDiff } from "./diff.js";
import { oneLine } from "./escape.js";
import type { Culprit, Status } from "./types.js";
import { culpritName, figure, placeName, SIMULATED_NOTICE, STATUS_LABEL, VERDICT_TITLE } from "./wording.js";

const MAX_LINES = 20;

function section(title: string, lines: string[]): string {
  if (lines.length === 0) return "";
  const rest = lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more; --json lists them all`] : [];
  return [title, ...[...lines.slice(0, MAX_LINES), ...rest].map((line) => `  - ${oneLine(line)}`)].join("\n");
}

function changeLines<T extends Change<unknown>>(changes: T[], describe: (change: T) => string): string[] {
  return changes
    .toSorted((a, b) => Number(b.worse) - Number(a.worse))
    .map((change) => `${change.name}: ${describe(change)}${change.worse ? ", worse" : ""}`);
}

function statusText({ before, after }: Change<Status>): string {
  return [before, after].map((status) => (status ? STATUS_LABEL[status] : "not run")).join(" -> ");
}

function figureText({ before, after, unit }: MeasurementChange): string {
  const [was, is] = [before ?? 0, after ?? 0];
  const percent = was > 0 ? ` (${is > was ? "+" : ""}${Math.round((is / was - 1) * 100)}%)` : "";
  return `${figure(was)} -> ${figure(is)} ${unit}${percent}`;
}

function culpritLines(culprits: Culprit[]): string[] {
  return culprits.map((culprit) => `${culpritName(culprit)}: ${culprit.cause}`);
}

function runLine({ verdict, target, startedAt, simulated, coverage: { nodes, nics } }: ReportDiff["before"]): string {
  const measured = `${nodes.measured} of ${nodes.total} nodes and ${nics.measured} of ${nics.total} NICs measured`;
  return oneLine(`${VERDICT_TITLE[verdict]}, ${target}${simulated ? " (simulated)" : ""}, ${startedAt}, ${measured}`);
}

export function renderDiff(diff: ReportDiff): string {
  const blocks = [
    diff.simulated ? SIMULATED_NOTICE : "",
    `Before: ${runLine(diff.before)}\nAfter:  ${runLine(diff.after)}`,
    section("New culprits", culpritLines(diff.culprits.added)),
    section("Culprits that remain", culpritLines(diff.culprits.remaining)),
    section("Culprits cleared", culpritLines(diff.culprits.cleared)),
    section("Culprits no longer named, but not shown to be fixed", culpritLines(diff.culprits.unconfirmed)),
    section("New suspects", diff.suspects.added.map(placeName)),
    section("Checks", changeLines(diff.checks, statusText)),
    section("NICs", changeLines(diff.nics, statusText)),
    section(`Figures that moved by more than ${diff.thresholdPercent}%`, changeLines(diff.measurements, figureText)),
    section("Nodes only in the later run", diff.nodes.added),
    section("Nodes only in the earlier run", diff.nodes.removed),
    diff.regressed ? "The later run is worse." : "Nothing got worse.",
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
