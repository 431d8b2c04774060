import { Failure, sleepSeconds, untilKilled, type Process } from "../runtime/process.js";

const RETRY_SECONDS = 0.5;

/** A server that waits for its client to run the test and say how it ended. */
export class Meeting<Host> {
  private readonly ended = Promise.withResolvers<number | undefined>();

  constructor(
    readonly kind: string,
    readonly host: Host,
  ) {}

  /** Gives the exit code that the client left, or undefined if none came in time. */
  async serve(process: Process, port: number, seconds: number): Promise<number | undefined> {
    const { pod } = process.container;
    if (pod.listeners.has(port)) throw new Failure("OSError: [Errno 98] Address already in use");
    const timer = setTimeout(() => this.ended.resolve(undefined), seconds * 1000 * process.timeScale);
    return pod.listen(port, this, () => this.outcome(process)).finally(() => clearTimeout(timer));
  }

  outcome(process: Process): Promise<number | undefined> {
    return untilKilled(process.signal, this.ended.promise);
  }

  end(exitCode: number): void {
    this.ended.resolve(exitCode);
  }
}

/** Tries until a server of that kind listens there. */
export async function meet<Host>(
  process: Process,
  kind: string,
  address: { host: string; port: number },
  seconds: number,
) {
  const { pod } = process.container;
  for (let waited = 0; waited <= seconds; waited += RETRY_SECONDS) {
    const server = pod.fleet.resolve(pod, address.host)?.listeners.get(address.port);
    if (server instanceof Meeting && server.kind === kind) return server as Meeting<Host>;
    await sleepSeconds(process, RETRY_SECONDS);
  }
  return undefined;
}
