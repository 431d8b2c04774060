import { setImmediate } from "node:timers/promises";
import { Pipe } from "../runtime/pipe.js";
import { Killed, newController, SIGTERM, untilKilled } from "../runtime/process.js";
import { expandPattern, expandText, expandWords } from "./expand.js";
import { parseScript } from "./parse.js";
import { patternToRegExp } from "./patterns.js";
import { withRedirects } from "./redirect.js";
import { runSimple } from "./simple.js";
import { Jump, type Context, type Shell } from "./state.js";
import { ShellError, type Node } from "./syntax.js";

const TURNS_BETWEEN_YIELDS = 64;

/** Runs a shell to its end, traps included, and gives its exit status. */
export async function runShell(shell: Shell, body: () => Node, context: Context): Promise<number> {
  // Traps run even though the shell's own signal has been aborted.
  const closing = { ...context, signal: shell.process.container.life.signal };
  const trap = (name: string) => {
    const action = shell.traps.get(name);
    const status = shell.status;
    return action
      ? settle(shell, closing, () => evaluate(shell, parseScript(action), closing).then(() => status))
      : status;
  };
  shell.status = await settle(shell, context, () => evaluate(shell, body(), context));
  if (context.signal.aborted) {
    if (shell.status !== 128 + SIGTERM || !shell.traps.has("TERM")) return shell.status;
    shell.status = await trap("TERM");
  }
  return trap("EXIT");
}

async function settle(shell: Shell, context: Context, work: () => Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Jump) return error.kind === "exit" || error.kind === "return" ? error.value : 0;
    if (error instanceof Killed) return 128 + error.signalNumber;
    if (!(error instanceof ShellError)) throw error;
    context.err(`${shell.scriptName}: 1: ${error.message}\n`);
    return 2;
  }
}

export function runSubshell(shell: Shell, body: Node, context: Context): Promise<number> {
  return runShell(shell.fork(), () => body, context);
}

export async function evaluate(shell: Shell, node: Node, context: Context): Promise<number> {
  shell.status = await dispatch(shell, node, context);
  context.signal.throwIfAborted();
  const mayExit = node.kind === "simple" || node.kind === "pipeline" || node.kind === "subshell";
  if (mayExit && shell.status !== 0 && shell.options.has("e") && !context.tested) throw new Jump("exit", shell.status);
  return shell.status;
}

async function dispatch(shell: Shell, node: Node, context: Context): Promise<number> {
  const succeeds = async (condition: Node) => (await evaluate(shell, condition, { ...context, tested: true })) === 0;
  switch (node.kind) {
    case "simple":
      return runSimple(shell, node, context, evaluate);
    case "list":
      for (const item of node.items) await evaluate(shell, item, context);
      return node.items.length > 0 ? shell.status : 0;
    case "and":
    case "or":
      return (await succeeds(node.left)) === (node.kind === "and")
        ? evaluate(shell, node.right, context)
        : shell.status;
    case "not":
      return Number(await succeeds(node.body));
    case "subshell":
      return runSubshell(shell, node.body, context);
    case "background":
      return startJob(shell, node.body, context);
    case "pipeline":
      return runPipeline(shell, node.stages, context);
    case "redirected":
      return withRedirects(shell, node.redirects, context, (inner) => evaluate(shell, node.body, inner));
    case "if":
      if (await succeeds(node.condition)) return evaluate(shell, node.then, context);
      return node.otherwise ? evaluate(shell, node.otherwise, context) : 0;
    case "loop":
      return repeat(shell, node.body, context, async () => (await succeeds(node.condition)) !== node.until);
    case "for": {
      const values = node.words ? await expandWords(shell, node.words, context) : [...shell.args];
      return repeat(shell, node.body, context, () => values.length > 0 && (shell.set(node.name, values.shift()), true));
    }
    case "case":
      return runCase(shell, node, context);
    case "function":
      shell.functions.set(node.name, node.body);
      return 0;
  }
}

async function repeat(shell: Shell, body: Node, context: Context, again: () => boolean | Promise<boolean>) {
  let status = 0;
  for (let turn = 1; await again(); turn++) {
    // A loop that never waits must not starve the timer that is to end it.
    if (turn % TURNS_BETWEEN_YIELDS === 0) await untilKilled(context.signal, setImmediate());
    try {
      status = await evaluate(shell, body, context);
    } catch (error) {
      if (!(error instanceof Jump) || error.kind === "exit" || error.kind === "return") throw error;
      if (error.value > 1) throw new Jump(error.kind, error.value - 1);
      if (error.kind === "break") return 0;
      status = 0;
    }
  }
  return status;
}

async function runCase(shell: Shell, node: Node & { kind: "case" }, context: Context): Promise<number> {
  const subject = await expandText(shell, node.subject, context);
  for (const { patterns, body } of node.arms) {
    for (const pattern of patterns) {
      if (patternToRegExp(await expandPattern(shell, pattern, context)).test(subject))
        return evaluate(shell, body, context);
    }
  }
  return 0;
}

async function runPipeline(shell: Shell, stages: Node[], context: Context): Promise<number> {
  const pipes = stages.slice(1).map(() => new Pipe());
  const statuses = await untilKilled(
    context.signal,
    Promise.all(
      stages.map((stage, index) => {
        const next = pipes[index];
        const out = next ? (text: string) => next.write(text) : context.out;
        const stdin = pipes[index - 1] ?? context.stdin;
        return runSubshell(shell, stage, { ...context, stdin, out }).finally(() => next?.close());
      }),
    ),
  );
  return (shell.options.has("pipefail") ? statuses.findLast((status) => status !== 0) : statuses.at(-1)) ?? 0;
}

/** A job can outlive its shell, but not its container. */
function startJob(shell: Shell, body: Node, context: Context): number {
  const { container } = shell.process;
  const pid = container.nextPid();
  const job = newController();
  const enders = [...new Set([context.signal, container.life.signal])];
  const end = () => job.abort(enders.find((signal) => signal.aborted)?.reason);
  for (const signal of enders) signal.addEventListener("abort", end);
  container.jobs.set(pid, job);
  const finished = runSubshell(shell, body, { ...context, stdin: Pipe.of(""), signal: job.signal })
    .catch((error: unknown) => (context.err(`${String(error)}\n`), 1))
    .finally(() => {
      container.jobs.delete(pid);
      for (const signal of enders) signal.removeEventListener("abort", end);
    });
  shell.jobs.set(pid, finished);
  shell.lastJob = pid;
  return 0;
}
