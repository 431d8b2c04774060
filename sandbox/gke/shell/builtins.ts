import { absolute, FileError, isDirectory } from "../runtime/files.js";
import { MEMLOCK_KIB } from "../runtime/proc.js";
import { untilKilled } from "../runtime/process.js";
import { locate, spawn } from "../runtime/spawn.js";
import { fieldSeparator } from "./expand.js";
import { parseScript } from "./parse.js";
import { Jump, type Context, type Shell } from "./state.js";
import { ShellError, type Node } from "./syntax.js";

export type Evaluate = (shell: Shell, node: Node, context: Context) => Promise<number>;

interface Call {
  shell: Shell;
  args: string[];
  context: Context;
  evaluate: Evaluate;
}

type Builtin = (call: Call) => number | Promise<number>;

const SIGNAL_NAMES: Record<string, string> = { 0: "EXIT", 2: "INT", 15: "TERM" };

function jump(kind: Jump["kind"]): Builtin {
  return ({ shell, args }) => {
    const value = Number(args[0] ?? (kind === "exit" || kind === "return" ? shell.status : 1));
    if (!Number.isInteger(value) || value < 0) throw new ShellError(`${kind}: Illegal number: ${args[0]}`);
    throw new Jump(kind, value & 255);
  };
}

function declare(note: (shell: Shell, name: string) => void): Builtin {
  return ({ shell, args }) => {
    for (const arg of args) {
      const [, name, value] = /^([A-Za-z_]\w*)(?:=([^]*))?$/.exec(arg) ?? [];
      if (name === undefined) throw new ShellError(`${arg}: bad variable name`);
      note(shell, name);
      if (value !== undefined) shell.set(name, value);
    }
    return 0;
  };
}

/** Takes the options off the front of `args`, for `set` and for `sh` itself. */
export function setOptions(shell: Shell, args: string[]): void {
  while (/^[-+][a-z]+$/.test(args[0] ?? "")) {
    const [sign, ...letters] = args.shift() ?? "";
    for (const letter of letters) {
      const option = letter === "o" ? (args.shift() ?? "") : letter;
      const known = /^[cefluxv]$/.test(option) || (option === "pipefail" && shell.process.name === "bash");
      if (!known) throw new ShellError(`set: Illegal option -${letter === "o" ? "o " : ""}${option}`);
      shell.options[sign === "-" ? "add" : "delete"](option);
    }
  }
}

function set({ shell, args }: Call): number {
  setOptions(shell, args);
  if (args.length > 0) shell.args = args[0] === "--" ? args.slice(1) : args;
  return 0;
}

function shift({ shell, args }: Call): number {
  const count = Number(args[0] ?? 1);
  if (!(count <= shell.args.length)) throw new ShellError("shift: can't shift that many");
  shell.args = shell.args.slice(count);
  return 0;
}

async function read({ shell, args, context }: Call): Promise<number> {
  const names = args.filter((arg) => arg !== "-r");
  const line = await untilKilled(context.signal, context.stdin.readLine());
  const blanks = (shell.get("IFS") ?? " \t\n").replace(/\S/g, "");
  let rest = (line ?? "").replace(/\n$/, "").replace(new RegExp(`^[${blanks}]+|[${blanks}]+$`, "g"), "");
  if (!args.includes("-r")) rest = rest.replace(/\\(.)/g, "$1");
  for (const [index, name] of names.entries()) {
    const gap = index < names.length - 1 ? fieldSeparator(shell.get("IFS")).exec(rest) : null;
    shell.set(name, rest.slice(0, gap?.index));
    rest = gap ? rest.slice(gap.index + gap[0].length) : "";
  }
  return line?.endsWith("\n") ? 0 : 1;
}

async function wait({ shell, args, context }: Call): Promise<number> {
  const jobs = args.length > 0 ? args.map((pid) => shell.jobs.get(Number(pid))) : [...shell.jobs.values()];
  const statuses = await untilKilled(context.signal, Promise.all(jobs.map((job) => job ?? Promise.resolve(127))));
  return args.length > 0 ? (statuses.at(-1) ?? 0) : 0;
}

function trap({ shell, args }: Call): number {
  const [action = "-", ...signals] = args[0] === "--" ? args.slice(1) : args;
  for (const signal of signals) shell.traps.set(SIGNAL_NAMES[signal] ?? signal, action === "-" ? "" : action);
  return 0;
}

async function source({ shell, args: [path = ""], context, evaluate }: Call): Promise<number> {
  try {
    return await evaluate(shell, parseScript(shell.process.container.files.read(absolute(shell.cwd, path))), context);
  } catch (error) {
    if (error instanceof Jump && error.kind === "return") return error.value;
    throw error instanceof FileError ? new ShellError(`.: cannot open ${path}: No such file`) : error;
  }
}

function command({ shell, args, context }: Call): number | Promise<number> {
  const [flag, name = ""] = args;
  if (flag !== "-v") return spawn(shell.parent(context), args);
  const found = BUILTINS.has(name) || shell.functions.has(name) ? name : locate(shell.parent(context), name);
  if (found !== undefined) context.out(`${found}\n`);
  return found === undefined ? 127 : 0;
}

function ulimit({ shell, args: [flag = "", value], context }: Call): number {
  if (value === undefined) context.out(`${flag.includes("l") ? MEMLOCK_KIB : 1048576}\n`);
  else if (flag.includes("l") && !(Number(value) <= MEMLOCK_KIB) && !shell.process.container.can("SYS_RESOURCE")) {
    context.err("sh: 1: ulimit: error setting limit (Operation not permitted)\n");
    return 2;
  }
  return 0;
}

function cd({ shell, args: [path = "/root"], context }: Call): number {
  const found = shell.process.container.files.resolve(absolute(shell.cwd, path));
  if (found && isDirectory(found.entry)) {
    shell.cwd = found.path;
    return 0;
  }
  context.err(`sh: 1: cd: can't cd to ${path}\n`);
  return 2;
}

async function exec({ shell, args, context }: Call): Promise<number> {
  if (args.length === 0) throw new ShellError("exec: the simulated shell cannot redirect itself");
  shell.traps.clear();
  throw new Jump("exit", await spawn(shell.parent(context), args));
}

export const BUILTINS: Map<string, Builtin> = new Map(
  Object.entries<Builtin>({
    ":": () => 0,
    ".": source,
    source: (call) =>
      call.shell.process.name === "bash" ? source(call) : spawn(call.shell.parent(call.context), ["source"]),
    eval: ({ shell, args, context, evaluate }) => evaluate(shell, parseScript(args.join(" ")), context),
    exit: jump("exit"),
    return: jump("return"),
    break: jump("break"),
    continue: jump("continue"),
    export: declare((shell, name) => shell.exported.add(name)),
    local: declare((shell, name) => shell.scopes.at(-1)?.set(name, shell.get(name))),
    unset: ({ shell, args }) => (args.forEach((name) => shell.set(name, undefined)), 0),
    pwd: ({ shell, context }) => (context.out(`${shell.cwd}\n`), 0),
    ...{ set, shift, read, wait, trap, command, ulimit, cd, exec },
  }),
);
