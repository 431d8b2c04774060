import type { Parent, Process, Streams } from "../runtime/process.js";
import type { Node } from "./syntax.js";

/** What a command runs with, besides the shell's variables. */
export interface Context extends Streams {
  signal: AbortSignal;
  /** Its status is being tested, so `set -e` leaves a failure alone. */
  tested?: boolean;
}

/** Unwinds the interpreter. `value` is a status, or for `break` and `continue` how many loops to leave. */
export class Jump extends Error {
  constructor(
    readonly kind: "exit" | "return" | "break" | "continue",
    readonly value: number,
  ) {
    super(kind);
  }
}

export class Shell {
  variables: Map<string, string>;
  exported: Set<string>;
  functions = new Map<string, Node>();
  /** The letters of `set -e` and its kin, and `pipefail`. */
  options = new Set<string>();
  readonly traps = new Map<string, string>();
  readonly jobs = new Map<number, Promise<number>>();
  /** For each running function, the outer values of its `local` variables. */
  readonly scopes: Map<string, string | undefined>[] = [];
  status = 0;
  /** Of the last `$( )`, which is the status of a command that only assigns. */
  substitutionStatus = 0;
  lastJob?: number;
  cwd: string;

  constructor(
    readonly process: Process,
    readonly scriptName: string,
    public args: string[],
    /** Runs commands in a subshell. Given here so that expansion need not import the interpreter. */
    readonly runSubshell: (shell: Shell, body: Node, context: Context) => Promise<number>,
  ) {
    this.variables = new Map(Object.entries(process.env));
    this.exported = new Set(this.variables.keys());
    this.cwd = process.cwd;
  }

  fork(): Shell {
    const child = new Shell(this.process, this.scriptName, this.args, this.runSubshell);
    child.variables = new Map(this.variables);
    child.exported = new Set(this.exported);
    child.functions = new Map(this.functions);
    child.options = new Set(this.options);
    return Object.assign(child, { status: this.status, lastJob: this.lastJob, cwd: this.cwd });
  }

  get(name: string): string | undefined {
    if (/^\d+$/.test(name)) return name === "0" ? this.scriptName : this.args[Number(name) - 1];
    if (name === "?") return String(this.status);
    if (name === "#") return String(this.args.length);
    if (name === "$") return String(this.process.pid);
    if (name === "!") return this.lastJob?.toString();
    if (name === "@" || name === "*") return this.args.join(" ");
    return this.variables.get(name);
  }

  set(name: string, value: string | undefined): void {
    if (value === undefined) this.variables.delete(name);
    else this.variables.set(name, value);
  }

  /** What a program started from here inherits. */
  parent({ stdin, out, err, signal }: Context, assigned: Record<string, string> = {}): Parent {
    const exported = Object.fromEntries([...this.variables].filter(([name]) => this.exported.has(name)));
    return { ...this.process, stdin, out, err, signal, cwd: this.cwd, env: { ...exported, ...assigned } };
  }
}
