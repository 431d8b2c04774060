import { absolute, FileError } from "../runtime/files.js";
import { Pipe } from "../runtime/pipe.js";
import type { Output } from "../runtime/process.js";
import { expandText } from "./expand.js";
import type { Context, Shell } from "./state.js";
import { ShellError, type Redirect } from "./syntax.js";

/** Runs `body` with the redirections in force. One that fails gives status 2, and `body` does not run. */
export async function withRedirects(
  shell: Shell,
  redirects: Redirect[],
  outer: Context,
  body: (context: Context) => Promise<number>,
): Promise<number> {
  const context = { ...outer };
  for (const { descriptor, operator, target } of redirects) {
    if (descriptor > 2) throw new ShellError("the simulated shell has only descriptors 0, 1 and 2");
    const path = await expandText(shell, target, context);
    try {
      if (operator === "<") context.stdin = Pipe.of(shell.process.container.files.read(absolute(shell.cwd, path)));
      else context[descriptor === 2 ? "err" : "out"] = openOutput(shell, context, operator, path);
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      context.err(`sh: 1: cannot ${operator === "<" ? "open" : "create"} ${path}: ${error.message}\n`);
      return 2;
    }
  }
  return body(context);
}

function openOutput(shell: Shell, context: Context, operator: string, path: string): Output {
  const duplicates = operator === ">&";
  if (path === (duplicates ? "1" : "/dev/stdout")) return context.out;
  if (path === (duplicates ? "2" : "/dev/stderr")) return context.err;
  if (path === (duplicates ? "-" : "/dev/null")) return () => {};
  if (duplicates) throw new ShellError("Syntax error: Bad fd number");
  return shell.process.container.files.open(absolute(shell.cwd, path), operator === ">>");
}
