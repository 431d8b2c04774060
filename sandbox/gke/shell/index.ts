import { absolute } from "../runtime/files.js";
import { Failure, untilKilled, type Process } from "../runtime/process.js";
import type { Software } from "../runtime/software.js";
import { FILE_UTILITIES } from "../utilities/files.js";
import { grep } from "../utilities/grep.js";
import { echo, printf } from "../utilities/print.js";
import { SYSTEM_UTILITIES } from "../utilities/system.js";
import { test } from "../utilities/test.js";
import { TEXT_UTILITIES } from "../utilities/text.js";
import { setOptions } from "./builtins.js";
import { runShell, runSubshell } from "./interpret.js";
import { parseScript } from "./parse.js";
import { Shell } from "./state.js";
import { ShellError } from "./syntax.js";

/** `sh -c SCRIPT NAME ARGS...`, `sh FILE ARGS...`, or a script on standard input. It behaves as dash does. */
async function sh(process: Process): Promise<number> {
  const args = [...process.args];
  const invoked = new Shell(process, process.name, [], runSubshell);
  try {
    setOptions(invoked, args);
  } catch (error) {
    throw error instanceof ShellError ? new Failure(`sh: 0: ${error.message}`, 2) : error;
  }
  if (args[0] === "--") args.shift();
  const source = invoked.options.has("c") ? (args.shift() ?? "") : await readScript(process, args[0]);
  const shell = new Shell(process, args[0] ?? process.name, args.slice(1), runSubshell);
  shell.options = invoked.options;
  const { stdin, out, err, signal } = process;
  return runShell(shell, () => parseScript(source), { stdin, out, err, signal });
}

async function readScript(process: Process, path: string | undefined): Promise<string> {
  if (path === undefined) return untilKilled(process.signal, process.stdin.readAll());
  const script = process.container.files.find(absolute(process.cwd, path));
  if (typeof script !== "string") throw new Failure(`sh: 0: cannot open ${path}: No such file`, 2);
  return script;
}

export const SHELL: Software = {
  commands: {
    sh,
    bash: sh,
    echo,
    printf,
    test,
    "[": test,
    grep,
    ...FILE_UTILITIES,
    ...TEXT_UTILITIES,
    ...SYSTEM_UTILITIES,
  },
};
