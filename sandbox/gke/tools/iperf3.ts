import { jitter } from "../hardware/noise.js";
import { parseOptions } from "../runtime/options.js";
import type { SimPod } from "../runtime/pod.js";
import { Failure, lines, pause, untilKilled, type Process } from "../runtime/process.js";

const OPTIONS = {
  server: "-s --server",
  client: "-c --client=",
  port: "-p --port=",
  json: "-J --json",
  oneOff: "-1 --one-off",
  seconds: "-t --time=",
  streams: "-P --parallel=",
  reverse: "-R --reverse",
  udp: "-u --udp",
  rate: "-b --bitrate=",
  bind: "-B --bind=",
  interval: "-i --interval=",
  omit: "-O --omit=",
  zeroCopy: "-Z --zerocopy",
  connectTimeout: "--connect-timeout=",
};

type Options = Partial<Record<keyof typeof OPTIONS, string>>;

const STREAM_GBPS = { TCP: 21, UDP: 4.5 };
const SLOW_SHARE = 0.6;
const STARTUP_MILLISECONDS = 5;

interface Result {
  protocol: "TCP" | "UDP";
  streams: number;
  seconds: number;
  reverse: boolean;
  bitsPerSecond: number;
}

class Iperf3Server {
  readonly result = Promise.withResolvers<Result>();
}

export async function iperf3(process: Process): Promise<number> {
  const { options } = parseOptions(process, OPTIONS, { usage: "Usage: iperf3 [-s|-c host] [options]" });
  if ("server" in options === "client" in options)
    throw new Failure("iperf3: parameter error - must either be a client (-c) or server (-s)");
  const fail = (error: string) => {
    if (!("json" in options)) throw new Failure(`iperf3: error - ${error}`);
    process.out(`${JSON.stringify({ start: { connected: [] }, intervals: [], end: {}, error }, null, "\t")}\n`);
    return 1;
  };
  const port = Number(options.port ?? 5201);
  do {
    const result = await (options.client === undefined ? serve(process, port) : connect(process, options, port));
    if (typeof result === "string") return fail(result);
    process.out("json" in options ? asJson(result) : asText(result));
  } while ("server" in options && !("oneOff" in options));
  return 0;
}

async function serve(process: Process, port: number): Promise<Result | string> {
  const server = new Iperf3Server();
  const result = await process.container.pod.listen(port, server, () =>
    untilKilled(process.signal, server.result.promise),
  );
  return result ?? "unable to start listener for connections: Address already in use";
}

async function connect(process: Process, options: Options, port: number): Promise<Result | string> {
  await pause(process, STARTUP_MILLISECONDS);
  const { pod } = process.container;
  const peer = pod.fleet.resolve(pod, options.client ?? "");
  const server = peer?.listeners.get(port);
  if (!peer || !(server instanceof Iperf3Server)) {
    const why = peer ? "Connection refused" : "Connection timed out";
    return `unable to connect to server - server may have stopped running or use a different port, firewall issue, etc.: ${why}`;
  }
  const result = transfer(pod, peer, options);
  server.result.resolve(result);
  return result;
}

function transfer(client: SimPod, server: SimPod, options: Options): Result {
  const protocol = "udp" in options ? "UDP" : "TCP";
  const [streams, seconds, reverse] = [
    Number(options.streams ?? 1),
    Number(options.seconds ?? 10),
    "reverse" in options,
  ];
  const [from, to] = reverse ? [server, client] : [client, server];
  const rate = options.rate ?? (protocol === "UDP" ? "1M" : "0");
  const askedGbps = parseFloat(rate) * ({ G: 1, M: 1e-3, K: 1e-6 }[rate.slice(-1).toUpperCase()] ?? 1e-9) || Infinity;
  const limits = [from, to].map(
    ({ node }) =>
      Math.min(node.machine.tcpGbps, streams * STREAM_GBPS[protocol]) * (node.has("slow-node") ? SLOW_SHARE : 1),
  );
  const gbps = Math.min(...limits, streams * askedGbps) * jitter(`${from.node.name}/${to.node.name}/iperf3`, 0.02);
  const bytes = Math.round((gbps * 1e9 * seconds) / 8);
  from.eth0.tx_bytes += bytes;
  to.eth0.rx_bytes += bytes;
  return { protocol, streams, seconds, reverse, bitsPerSecond: (bytes * 8) / seconds };
}

function asJson({ protocol, streams, seconds, reverse, bitsPerSecond }: Result): string {
  const sum = {
    start: 0,
    end: seconds,
    seconds,
    bytes: Math.round((bitsPerSecond * seconds) / 8),
    bits_per_second: bitsPerSecond,
  };
  const datagrams = protocol === "UDP" ? { jitter_ms: 0.004, lost_packets: 0, lost_percent: 0 } : undefined;
  const report = {
    start: {
      version: "iperf 3.20",
      test_start: { protocol, num_streams: streams, duration: seconds, reverse: Number(reverse) },
    },
    intervals: [{ sum }],
    end: {
      ...(datagrams && { sum: { ...sum, ...datagrams } }),
      sum_sent: { ...sum, ...(datagrams ?? { retransmits: 0 }), sender: true },
      sum_received: { ...sum, ...datagrams, sender: false },
    },
  };
  return `${JSON.stringify(report, null, "\t")}\n`;
}

function asText({ streams, seconds, bitsPerSecond }: Result): string {
  const amount = `${((bitsPerSecond * seconds) / 8 / 2 ** 30).toFixed(1)} GBytes  ${(bitsPerSecond / 1e9).toFixed(1)} Gbits/sec`;
  const row = `${streams > 1 ? "[SUM]" : "[  5]"}   0.00-${seconds.toFixed(2)}  sec  ${amount}`;
  const header = "[ ID] Interval           Transfer     Bitrate         Retr";
  return lines([header, `${row}    0             sender`, `${row}                  receiver`, "", "iperf Done."]);
}
