import { InvalidArgumentError, type Command } from "commander";
import { renderDiff } from "../../validation/report/diff-text.js";
import { DEFAULT_THRESHOLD_PERCENT, diffReports } from "../../validation/report/diff.js";
import { readReport } from "../../validation/report/saved.js";
import { EXIT, printResult, type JsonOption } from "../output.js";

function percent(given: string): number {
  if (!/^\d+(\.\d+)?%?$/.test(given)) throw new InvalidArgumentError("Give a percentage, such as 5.");
  return Number.parseFloat(given);
}

export function register(program: Command): void {
  program
    .command("diff")
    .description("compare two runs; exits 1 when the later one is worse")
    .argument("<before>", "the earlier run: an evidence folder, or a report saved as JSON")
    .argument("<after>", "the later run")
    .option("--threshold <percent>", "how far a figure must move to count", percent, DEFAULT_THRESHOLD_PERCENT)
    .action((before: string, after: string, options: JsonOption & { threshold: number }) => {
      const diff = diffReports(readReport(before), readReport(after), options.threshold);
      printResult(options, diff, () => renderDiff(diff));
      process.exitCode = diff.regressed ? EXIT.failed : EXIT.done;
    });
}
