import { Failure, lines, pause, untilKilled, type Command, type Process } from "../../runtime/process.js";
import { openEndpoint, type Endpoint } from "./endpoint.js";
import { PEER_GONE, runPair } from "./pair.js";
import { readSettings } from "./settings.js";

const NO_SOCKET = " Unable to init the socket connection";
const BANNER = "*".repeat(36);
/** A client takes a moment to start, so a server that starts with it is listening in time. */
const STARTUP_MILLISECONDS = 5;

class PerftestServer {
  readonly connected = Promise.withResolvers<void>();
  /** The server's failure, if it had one. */
  readonly finished = Promise.withResolvers<string | undefined>();

  constructor(readonly end: Endpoint) {}
}

async function perftest(process: Process): Promise<number> {
  const settings = readSettings(process);
  if (settings.seconds !== undefined && !settings.latency)
    process.out(" WARNING: BW peak won't be measured in this run.\n");
  const end = openEndpoint(process, settings);
  const failure = await (settings.server === undefined ? serve(end) : connect(end, settings.server));
  if (failure !== undefined) throw new Failure(failure);
  return 0;
}

async function serve(end: Endpoint): Promise<string | undefined> {
  const { process, settings } = end;
  const server = new PerftestServer(end);
  process.out(lines(["", BANNER, "* Waiting for client to connect... *", BANNER]));
  const accepted = await process.container.pod.listen(settings.port, server, async () => {
    await untilKilled(process.signal, server.connected.promise);
    return true;
  });
  if (!accepted)
    return `Couldn't listen to port ${settings.port}\nUnable to open file descriptor for socket connection${NO_SOCKET}`;
  return untilKilled(process.signal, server.finished.promise);
}

async function connect(end: Endpoint, host: string): Promise<string | undefined> {
  const { process, settings } = end;
  await pause(process, STARTUP_MILLISECONDS);
  const { pod } = process.container;
  const listeners = pod.fleet.resolve(pod, host)?.listeners;
  const server = listeners?.get(settings.port);
  if (!(server instanceof PerftestServer)) {
    return `Couldn't connect to ${host}:${settings.port}\nUnable to open file descriptor for socket connection${NO_SOCKET}`;
  }
  // A server takes one client.
  listeners?.delete(settings.port);
  server.connected.resolve();
  try {
    const failures = await runPair(end, server.end);
    server.finished.resolve(failures.get(server.end));
    return server.end.process.signal.aborted ? PEER_GONE : failures.get(end);
  } finally {
    server.finished.resolve(PEER_GONE);
  }
}

export const PERFTEST_TOOLS: Record<string, Command> = Object.fromEntries(
  ["write", "read", "send"].flatMap((verb) => ["bw", "lat"].map((kind) => [`ib_${verb}_${kind}`, perftest])),
);
