import { Option, type Command } from "commander";
import type { PreviewResult } from "../../stacks/automation/index.js";
import { renderReview, reviewPasses } from "../../stacks/review/index.js";
import { renderChecks } from "../../validation/report/terminal.js";
import { EXIT, printResult, progress } from "../output.js";
import { onStack, stackCommand, type StackFlags } from "../stack-command.js";
import { describeReview } from "../stack-text.js";

interface Flags extends StackFlags {
  markdown?: boolean;
}

function describe({ review, preflight }: Omit<PreviewResult, "stack">, { markdown }: Flags): string {
  if (markdown) return renderReview(review);
  return [preflight.length > 0 && `Preflight\n${renderChecks(preflight)}`, describeReview(review)]
    .filter(Boolean)
    .join("\n\n");
}

export function register(program: Command): void {
  stackCommand(program, "preview")
    .description("Say what `up` would do, and change nothing. Exits 1 when GPU nodes would be lost")
    .addOption(new Option("--markdown", "print a comment for a pull request").conflicts("json"))
    .action((file: string | undefined, flags: Flags) =>
      onStack(file, flags, async (api, options) => {
        progress("Previewing");
        const result = await api.preview(options).catch((error: unknown) => {
          // A pull request gets its comment when the preview fails too.
          if (!(error instanceof api.AutomationError) || !error.review || options.signal?.aborted) throw error;
          return { review: error.review, preflight: error instanceof api.PreflightError ? error.checks : [] };
        });
        printResult(flags, result, () => describe(result, flags));
        process.exitCode = reviewPasses(result.review) ? EXIT.done : EXIT.failed;
      }),
    );
}
