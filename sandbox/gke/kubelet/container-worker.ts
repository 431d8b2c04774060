import { EventEmitter } from "node:events";
import type { V1Container } from "@kubernetes/client-node";
import { seededHex } from "../hardware/noise.js";
import type { Container } from "../runtime/container.js";
import { forever, Killed, SIGKILL, type Command, type Parent } from "../runtime/process.js";
import { locate, run, spawn } from "../runtime/spawn.js";

export type Role = "init" | "sidecar" | "main" | "ephemeral";

interface Terminated {
  exitCode: number;
  reason: string;
  message?: string;
  startedAt: string;
  finishedAt: string;
}

interface State {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: Terminated;
}

export const timestamp = () => new Date().toISOString().replace(/\.\d+Z$/, "Z");

export function notFoundMessage(program: string): string {
  return `unable to start container process: exec: "${program}": executable file not found in $PATH: unknown`;
}

/** One container of a pod, across its restarts. */
export class ContainerWorker extends EventEmitter<{ state: []; log: [string] }> {
  state: State;
  /** While it runs. */
  container?: Container;
  log = "";
  private lastState: State = {};
  private starts = 0;

  constructor(
    readonly definition: V1Container,
    readonly role: Role,
    firstReason: string,
  ) {
    super();
    this.state = { waiting: { reason: firstReason } };
  }

  wait(reason: string, message?: string): void {
    if (this.state.waiting?.reason === reason && this.state.waiting.message === message) return;
    if (this.state.terminated) this.lastState = this.state;
    this.setState({ waiting: { reason, message } });
  }

  /** Runs the main process to its end, and gives its exit code. */
  async run(container: Container): Promise<number> {
    const startedAt = timestamp();
    const { argv = [] } = container.spec;
    const write = (text: string) => void ((this.log += text), this.emit("log", text));
    // A program that the sandbox does not know is taken to do its job: an init container ends, and a server idles.
    const unknown: Command = this.role === "init" ? () => 0 : forever;
    const cwd = this.definition.workingDir ?? "/";
    const parent = container.context({
      out: write,
      err: write,
      cwd,
      timeScale: 1,
      missingProgram: container.image.open ? unknown : undefined,
    });
    this.log = "";
    this.starts += 1;
    this.container = container;
    this.setState({ running: { startedAt } });
    const end = await mainProcess(parent, argv, unknown);
    container.life.abort(new Killed(SIGKILL));
    this.container = undefined;
    const fromLog = end.exitCode !== 0 && this.definition.terminationMessagePolicy === "FallbackToLogsOnError";
    const terminated = { reason: end.exitCode === 0 ? "Completed" : "Error", startedAt, finishedAt: timestamp() };
    this.setState({ terminated: { ...terminated, ...(fromLog && { message: this.log.slice(-2048) }), ...end } });
    return end.exitCode;
  }

  status(podUid: string): object {
    const { name, image = "" } = this.definition;
    const { running, terminated } = this.state;
    return {
      name,
      image,
      imageID: this.starts > 0 ? `${image.split("@")[0]}@sha256:${seededHex(image, 64)}` : "",
      containerID: this.starts > 0 ? `containerd://${seededHex(`${podUid}/${name}/${this.starts}`, 64)}` : undefined,
      state: this.state,
      lastState: this.lastState,
      ready: this.role === "init" ? terminated?.exitCode === 0 : this.role !== "ephemeral" && running !== undefined,
      started: running !== undefined,
      restartCount: Math.max(0, this.starts - 1),
    };
  }

  private setState(state: State): void {
    this.state = state;
    this.emit("state");
  }
}

async function mainProcess(parent: Parent, argv: string[], unknown: Command) {
  const [program, ...args] = argv;
  const { main, open } = parent.container.image;
  if (main ?? program === undefined) return { exitCode: await run(parent, main ?? unknown, program ?? "", args) };
  if (open ?? locate(parent, program ?? "")) return { exitCode: await spawn(parent, argv) };
  return {
    exitCode: 128,
    reason: "StartError",
    message: `OCI runtime create failed: ${notFoundMessage(program ?? "")}`,
  };
}
