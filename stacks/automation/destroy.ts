import { EngineError } from "./errors.js";
import { withLeftovers } from "./leftovers.js";
import { Run } from "./run.js";
import { sourceOf } from "./source.js";
import type { ChangeResult, StackOptions } from "./types.js";
import { withStack } from "./workspace.js";

/** Deletes all that the stack made. Mistakes in the stack file do not stop it. */
export async function destroy(options: StackOptions): Promise<ChangeResult> {
  const source = sourceOf(options);
  return withStack(source, options, "refuse", async (stack) => {
    const run = new Run(options);
    const failure = await run.attempt((common) => stack.destroy(common));
    if (!failure) return { stack: source.name, changes: run.changes };
    const error = run.explain(failure);
    throw error instanceof EngineError
      ? await withLeftovers(error, source, stack, { after: "destroy", file: options.file })
      : error;
  });
}
