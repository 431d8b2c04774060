import { isIPv6 } from "node:net";
import { listNics } from "../inspection.js";
import { DISCOVERY_SECONDS } from "../rdma/command.js";
import * as sh from "../script.js";

export interface PerftestTest {
  /** Unique in a list of tests. No white space. */
  name: string;
  tool: `ib_${"write" | "read" | "send"}_${"bw" | "lat"}`;
  /** `gpu` needs the job's `gpu`. `ib_write_lat` refuses GPU memory. */
  memory: "gpu" | "host";
  /** Default: 64 KiB for bandwidth, and 2 bytes for latency. */
  bytes?: number;
}

/** What every pair runs, in turn. */
export const PAIR_TESTS: PerftestTest[] = [
  { name: "write", tool: "ib_write_bw", memory: "gpu" },
  { name: "read", tool: "ib_read_bw", memory: "gpu" },
  { name: "latency", tool: "ib_write_lat", memory: "host" },
];

/** The same, for a perftest that cannot use GPU memory. */
export const HOST_PAIR_TESTS = PAIR_TESTS.map((test): PerftestTest => ({ ...test, memory: "host" }));

/** For a pair that failed: if host memory is fast, the link is good and GPUDirect is at fault. */
export const HOST_CONTROL: PerftestTest[] = [{ name: "control", tool: "ib_write_bw", memory: "host" }];

/** One end of a pair. */
export interface PerftestJob {
  /** Unique in a command. No white space. */
  id: string;
  device: string;
  gidIndex: number | null;
  /** As nvidia-smi numbers them in this pod. */
  gpu?: number;
  /** The same at both ends. The tests use this TCP port and those after it; see `perftestPort`. */
  port: number;
  /** The server pod's IP. A job without it is the server. */
  server?: string;
  /** Set it at both ends when the pod network is IPv6. A client can tell from `server`. */
  ipv6?: boolean;
}

export interface PerftestOptions {
  tests?: PerftestTest[];
  /** How long each bandwidth test runs. */
  seconds?: number;
  /** How long one end waits for the other to start. */
  connectSeconds?: number;
  /** Round trips in a latency test. */
  iterations?: number;
  /** Takes a ConnectX-8's own link to its GPU. */
  dataDirect?: boolean;
  /** Lists the NICs with their counters once the load is over, which spares a connection to the node. */
  counters?: boolean;
}

const DEFAULTS: Required<PerftestOptions> = {
  tests: PAIR_TESTS,
  seconds: 5,
  connectSeconds: 20,
  iterations: 1000,
  dataDirect: false,
  counters: false,
};

/** Time allowed for CUDA and the queue pairs to start. */
const SETUP_SECONDS = 25;
/** Each takes its own path through the fabric, so that one shared path does not halve a healthy pair. */
const QUEUE_PAIRS = 4;

/**
 * Two lines for each end of each queue pair, and a third of the output: random keys, and the GID that the NIC's
 * inspection shows. Only a whole line matches, since an error can be written into the middle of one.
 */
const QUEUE_PAIR_LINES = "^ ((local|remote) address: LID [0-9a-fx]+( [A-Za-z]+ 0x[0-9a-f]+)+|GID: [0-9a-f:]+)$";
export const DROP_QUEUE_PAIRS = sh.shellLine(["grep", "-a", "-h", "-v", "-E", QUEUE_PAIR_LINES]);

/** What a client prints when it cannot reach its server over the pod network. */
export const NO_SERVER = "Unable to init the socket connection";

export const MAX_TESTS = 32;

/** Ports for a server's `slot` (its rail, say). A new `attempt` avoids servers that a lost exec left listening. */
export function perftestPort(slot: number, attempt = 0): number {
  return 18515 + ((attempt % 16) * 16 + slot) * MAX_TESTS;
}

export function isBandwidth({ tool }: PerftestTest): boolean {
  return tool.endsWith("_bw");
}

export function sectionLabel(jobId: string, test: PerftestTest): string {
  return `${jobId}/${test.name}`;
}

/** How long the tests keep the fabric busy. Latency takes milliseconds. */
export function perftestLoadSeconds(options: PerftestOptions = {}): number {
  const { tests, seconds } = { ...DEFAULTS, ...options };
  return tests.filter(isBandwidth).length * seconds;
}

/** The longest that `perftestCommand` can run. */
export function perftestDeadlineSeconds(options: PerftestOptions = {}): number {
  const settings = { ...DEFAULTS, ...options };
  const { tests, connectSeconds, counters } = settings;
  return tests.length * (sumLimit(settings) + connectSeconds) + (counters ? DISCOVERY_SECONDS : 0);
}

function sumLimit({ seconds, connectSeconds }: Required<PerftestOptions>): number {
  return seconds + connectSeconds + SETUP_SECONDS;
}

function toolArguments(job: PerftestJob, test: PerftestTest, settings: Required<PerftestOptions>): (string | number)[] {
  const args = [test.tool, "-d", job.device, "-p", job.port + settings.tests.indexOf(test), "-F"];
  if (job.gidIndex !== null) args.push("-x", job.gidIndex);
  if (isBandwidth(test)) {
    args.push("-s", test.bytes ?? 65536, "-D", settings.seconds, "-q", QUEUE_PAIRS, "--report_gbits");
  } else args.push("-s", test.bytes ?? 2, "-n", settings.iterations);
  if (test.memory === "gpu") {
    if (job.gpu === undefined) throw new Error(`perftest job ${job.id} has no GPU for the test ${test.name}`);
    // CUDA starts on every GPU that it can see, which takes seconds for each.
    args.unshift("env", `CUDA_VISIBLE_DEVICES=${job.gpu}`);
    // COS has no nvidia-peermem, so dma-buf is needed. perftest refuses these two in the other order.
    args.push("--use_cuda=0", "--use_cuda_dmabuf");
    if (settings.dataDirect) args.push("--use_data_direct");
  }
  if (job.ipv6 ?? isIPv6(job.server ?? "")) args.push("--ipv6-addr");
  return job.server === undefined ? args : [...args, job.server];
}

/**
 * One exec for a node's part in a round: all of its jobs at once, servers and clients alike. Start it on every node
 * together. Each job runs the tests in turn and stops at the first that fails. `readPair` reads the two outputs.
 */
export function perftestCommand(jobs: PerftestJob[], options: PerftestOptions = {}): string[] {
  const settings = { ...DEFAULTS, ...options };
  if (settings.tests.length === 0 || settings.tests.length > MAX_TESTS) {
    throw new RangeError(`perftest runs 1 to ${MAX_TESTS} tests at a time, not ${settings.tests.length}`);
  }
  const step = (job: PerftestJob, test: PerftestTest) => {
    const frame = [sectionLabel(job.id, test), sumLimit(settings)];
    const dial = ["dial", ...frame, sh.triesWithin(settings.connectSeconds), NO_SERVER];
    return sh.shellLine([
      ...(job.server === undefined ? ["section", ...frame] : dial),
      ...toolArguments(job, test, settings),
    ]);
  };
  const inTurn = (job: PerftestJob) => settings.tests.map((test) => step(job, test)).join(" && ");
  return sh.shellCommand(
    sh.DRIVER_PATHS,
    sh.SYSTEM_VERBS_FIRST,
    // CUDA then numbers the GPUs as nvidia-smi does.
    "export CUDA_DEVICE_ORDER=PCI_BUS_ID",
    sh.SECTION_FUNCTION,
    sh.DIAL_FUNCTION,
    sh.concurrently(jobs.map(inTurn), DROP_QUEUE_PAIRS),
    ...(settings.counters ? [listNics(true)] : []),
  );
}
