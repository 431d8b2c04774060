import { run, spawn } from "../runtime/spawn.js";
import { BUILTINS, type Evaluate } from "./builtins.js";
import { expandText, expandWords } from "./expand.js";
import { asAssignment } from "./parse.js";
import { withRedirects } from "./redirect.js";
import { Jump, type Context, type Shell } from "./state.js";
import { ShellError, type Node, type Simple } from "./syntax.js";

/** Programs that the shell has built in, so that they work whatever PATH is. */
const BUILT_IN_PROGRAMS = new Set(["echo", "printf", "test", "[", "true", "false", "kill"]);
const DEEPEST_CALL = 1000;

export async function runSimple(shell: Shell, node: Simple, outer: Context, evaluate: Evaluate): Promise<number> {
  shell.substitutionStatus = 0;
  const [name, ...args] = await expandArguments(shell, node, outer);
  return withRedirects(shell, node.redirects, outer, async (context) => {
    const assigned: Record<string, string> = {};
    for (const assignment of node.assignments) {
      assigned[assignment.name] = await expandText(shell, assignment.value, outer);
      if (name === undefined) shell.set(assignment.name, assigned[assignment.name]);
    }
    if (name === undefined) return shell.substitutionStatus;
    const body = shell.functions.get(name);
    if (body) return withVariables(shell, assigned, () => callFunction(shell, body, args, context, evaluate));
    const builtin = BUILTINS.get(name);
    if (builtin) return withVariables(shell, assigned, async () => builtin({ shell, args, context, evaluate }));
    const program = BUILT_IN_PROGRAMS.has(name) && shell.process.container.pod.fleet.commands.get(name);
    const parent = shell.parent(context, assigned);
    return program ? run(parent, program, name, args) : spawn(parent, [name, ...args]);
  });
}

/** The values that `export` and `local` assign are not split into fields. */
async function expandArguments(shell: Shell, { words }: Simple, context: Context): Promise<string[]> {
  const argv: string[] = [];
  for (const word of words) {
    const declares = (argv[0] === "export" || argv[0] === "local") && asAssignment(word);
    argv.push(...(declares ? [await expandText(shell, word, context)] : await expandWords(shell, [word], context)));
  }
  return argv;
}

async function withVariables(shell: Shell, values: Record<string, string>, work: () => Promise<number>) {
  const before = Object.keys(values).map((name) => ({ name, value: shell.get(name), kept: shell.exported.has(name) }));
  for (const [name, value] of Object.entries(values)) {
    shell.set(name, value);
    shell.exported.add(name);
  }
  try {
    return await work();
  } finally {
    for (const { name, value, kept } of before) {
      shell.set(name, value);
      if (!kept) shell.exported.delete(name);
    }
  }
}

async function callFunction(shell: Shell, body: Node, args: string[], context: Context, evaluate: Evaluate) {
  if (shell.scopes.length >= DEEPEST_CALL) throw new ShellError("Maximum function recursion depth (1000) reached");
  const callerArgs = shell.args;
  shell.args = args;
  shell.scopes.push(new Map());
  try {
    return await evaluate(shell, body, context);
  } catch (error) {
    if (error instanceof Jump && error.kind === "return") return error.value;
    throw error;
  } finally {
    shell.args = callerArgs;
    for (const [name, value] of shell.scopes.pop() ?? []) shell.set(name, value);
  }
}
