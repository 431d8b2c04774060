import { jitter } from "../../hardware/noise.js";
import { parseOptions, parseSize } from "../../runtime/options.js";
import { Failure } from "../../runtime/process.js";

const OPTIONS = {
  min: "-b --minbytes=",
  max: "-e --maxbytes=",
  step: "-i --stepbytes=",
  factor: "-f --stepfactor=",
  gpus: "-g --ngpus=",
  threads: "-t --nthreads=",
  warmUp: "-w --warmup_iters=",
  iterations: "-n --iters=",
  check: "-c --check=",
  type: "-d --datatype=",
  timeout: "-T --timeout=",
};

const BASE_MICROSECONDS = 45;
const WRONG_VALUES = 96;

export interface Sweep {
  collective: string;
  sizes: number[];
  gpusPerRank: number;
  iterations: number;
  checks: boolean;
  banner: string;
}

export function readSweep(name: string, args: string[]): Sweep {
  const { options } = parseOptions({ name, args }, OPTIONS, { usage: `USAGE: ${name}` });
  const {
    min = "32M",
    max = "32M",
    step = "1M",
    factor = "1",
    gpus = "1",
    warmUp = "5",
    iterations = "20",
    check = "1",
  } = options;
  const [from, to, by] = [parseSize(min), parseSize(max), parseSize(step)];
  if (!(from > 0 && from <= to && by > 0))
    throw new Failure(`invalid sizes for 'minbytes' and 'maxbytes': ${min} > ${max}`, 255);
  const multiplies = Number(factor) > 1;
  const sizes = [];
  for (let size = from; size <= to; size = multiplies ? size * Number(factor) : size + by) sizes.push(size);
  const banner =
    `# nThread 1 nGpus ${gpus} minBytes ${from} maxBytes ${to} step: ${multiplies ? `${factor}(factor)` : `${by}(bytes)`} ` +
    `warmup iters: ${warmUp} iters: ${iterations} agg iters: 1 validation: ${check} graph: 0`;
  return {
    collective: name.replace(/_perf$/, ""),
    sizes,
    gpusPerRank: Number(gpus),
    iterations: Number(iterations),
    checks: check !== "0",
    banner,
  };
}

export const TABLE_HEADER = [
  "#",
  "#                                                              out-of-place                       in-place          ",
  "#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong",
  "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)       ",
];

interface Run {
  ranks: number;
  peakGBps: number;
  corrupts: boolean;
  seed: string;
}

/** The rows and the two closing lines. */
export function resultRows({ collective, sizes, checks }: Sweep, { ranks, peakGBps, corrupts, seed }: Run): string[] {
  const spread = (ranks - 1) / ranks;
  const busFactor = { all_reduce: 2 * spread, broadcast: 1, sendrecv: 1 }[collective] ?? spread;
  const reduces = collective.includes("reduce");
  const speeds: number[] = [];
  const half = (bytes: number, place: string) => {
    const time =
      (BASE_MICROSECONDS + (bytes * busFactor) / peakGBps / 1000) * jitter(`${seed}/${bytes}/${place}`, 0.005);
    const algorithm = bytes / time / 1000;
    const wrong = checks ? Number(corrupts && bytes === sizes.at(-1)) * WRONG_VALUES : "N/A";
    speeds.push(algorithm * busFactor);
    const timeText = time.toFixed(time >= 10000 ? 0 : time >= 100 ? 1 : 2);
    return `  ${timeText.padStart(7)}  ${algorithm.toFixed(2).padStart(6)}  ${(algorithm * busFactor).toFixed(2).padStart(6)}  ${String(wrong).padStart(5)}`;
  };
  const rows = sizes.map((bytes) => {
    const count = Math.floor(bytes / 4 / (/gather|scatter|alltoall/.test(collective) ? ranks : 1));
    const start = `${String(bytes).padStart(12)}  ${String(count).padStart(12)}     float  ${reduces ? "   sum" : "  none"}      -1`;
    return start + half(bytes, "out") + half(bytes, "in");
  });
  const average = speeds.reduce((sum, speed) => sum + speed, 0) / speeds.length;
  const outOfBounds = corrupts && checks ? "2 FAILED" : "0 OK";
  return [
    ...rows,
    `# Out of bounds values : ${outOfBounds}`,
    `# Avg bus bandwidth    : ${Number(average.toPrecision(6))} `,
    "#",
    "",
  ];
}
