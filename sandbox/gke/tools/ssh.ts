import type { Container } from "../runtime/container.js";
import { parseOptions } from "../runtime/options.js";
import { Failure, forever, type Command, type Parent, type Process } from "../runtime/process.js";
import { spawn } from "../runtime/spawn.js";

export const GIB_SSH_PORT = 222;
const LOGIN_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

class SshServer {
  constructor(readonly container: Container) {}
}

/** sshd leaves the foreground, and listens for as long as its container lives. */
function startDaemon({ container }: Process, port: number): void {
  container.pod.listen(port, new SshServer(container), () => forever(container.context())).catch(() => {});
}

/** A login on another pod. It has none of the container's variables, as sshd passes none on. */
export function login(from: Parent, host: string, port: number): Parent {
  const { pod } = from.container;
  const peer = pod.fleet.resolve(pod, host.replace(/^root@/, ""));
  if (!peer && !/^[\d.]+$/.test(host))
    throw new Failure(`ssh: Could not resolve hostname ${host}: Name or service not known`, 255);
  const server = peer?.listeners.get(port);
  if (!(server instanceof SshServer)) {
    throw new Failure(`ssh: connect to host ${host} port ${port}: Connection ${peer ? "refused" : "timed out"}`, 255);
  }
  const { stdin, out, err, timeScale } = from;
  const signal = AbortSignal.any([from.signal, server.container.life.signal]);
  return server.container.context({
    stdin,
    out,
    err,
    timeScale,
    signal,
    cwd: "/root",
    env: { PATH: LOGIN_PATH, HOME: "/root" },
  });
}

/** The port that ssh's arguments name, and what is left of them. */
export function readSshArguments(args: string[]): { port?: number; operands: string[] } {
  const table = { port: "-p=", option: "-o=", identity: "-i=", quiet: "-q", noInput: "-n" };
  const { options, given, operands } = parseOptions({ name: "ssh", args }, table, { stopAtOperand: true, code: 255 });
  const port = options.port ?? given.map(({ value }) => /^Port[= ](\d+)$/i.exec(value)?.[1]).find(Boolean);
  return { port: port === undefined ? undefined : Number(port), operands };
}

function ssh(process: Process): Promise<number> {
  const { port = 22, operands } = readSshArguments(process.args);
  const [host = "", ...command] = operands;
  return spawn(login(process, host, port), ["bash", "-c", command.join(" ")]);
}

function sshd(process: Process): number | Promise<number> {
  const { options } = parseOptions(process, { port: "-p=", foreground: "-D", logToStderr: "-e", option: "-o=" });
  startDaemon(process, Number(options.port ?? 22));
  return "foreground" in options ? forever(process) : 0;
}

/** The entry script of gIB's diagnostic images. */
function containerEntry(process: Process): number | Promise<number> {
  const [mode = "", ...command] = process.args;
  if (mode !== "daemon" && mode !== "shell") throw new Failure(`Unknown command: ${mode}`);
  startDaemon(process, GIB_SSH_PORT);
  return command.length > 0 ? spawn(process, command) : forever(process);
}

export const SSH_COMMANDS: Record<string, Command> = { ssh, sshd, "container_entry.sh": containerEntry };
