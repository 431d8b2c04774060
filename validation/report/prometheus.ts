import { printable } from "./escape.js";
import { largestMessageGBps } from "./measurements.js";
import type { Check, Curve, NicMeasurement, Report, Verdict } from "./types.js";
import { SIMULATED_NOTICE } from "./wording.js";

type Labels = Record<string, string | number | undefined>;

/** A sample with no value was not measured, and is left out: a zero would claim a measurement. */
type Sample = [labels: Labels, value: number | undefined];

interface Gauge {
  name: string;
  help: string;
  samples: Sample[];
}

const VERDICTS: Verdict[] = ["ready", "not-ready", "unverified"];
const BYTES_PER_GIGABIT = 1e9 / 8;

export function gauge(name: string, help: string, samples: Sample[] | number): Gauge {
  return { name: `llmd_gke_${name}`, help, samples: typeof samples === "number" ? [[{}, samples]] : samples };
}

function scaled(value: number | undefined, factor: number): number | undefined {
  return value === undefined ? undefined : Number((value * factor).toPrecision(12));
}

function runGauges(report: Report): Gauge[] {
  const { nodes, nics } = report.coverage;
  const statuses = (phase: string, checks: Check[]) =>
    checks.map(({ id, status }): Sample => [{ phase, check: id, status }, 1]);
  return [
    gauge("ready", "1 only when the verdict is ready.", Number(report.verdict === "ready")),
    gauge(
      "verdict",
      "1 for the run's verdict, 0 for the others.",
      VERDICTS.map((verdict) => [{ verdict }, Number(verdict === report.verdict)]),
    ),
    gauge("run_start_timestamp_seconds", "When the run started.", Date.parse(report.startedAt) / 1000),
    gauge("rounds", "Pairings of NICs, run one after another.", report.rounds),
    gauge("load_seconds", "How long the tools were asked to keep the fabric busy.", report.loadSeconds),
    gauge("nodes", "Nodes in scope.", nodes.total),
    gauge("nodes_measured", "Nodes with a measurement, fresh or carried over.", nodes.measured),
    gauge("nodes_carried_over", "Nodes for which an earlier result stands in.", report.carriedOver?.nodes ?? 0),
    gauge(
      "oldest_result_timestamp_seconds",
      "When the oldest result behind the verdict was measured.",
      Date.parse(report.carriedOver?.oldest ?? report.startedAt) / 1000,
    ),
    gauge("nics", "RDMA NICs in scope.", nics.total),
    gauge("nics_measured", "RDMA NICs with a measurement.", nics.measured),
    gauge("check_status", "1 for the status of each check.", [
      ...statuses("preflight", report.preflight),
      ...statuses("gates", report.checks),
    ]),
    gauge("culprits", "Faults that the evidence pins down.", report.culprits.length),
    gauge(
      "culprit",
      "1 for each place with a fault.",
      report.culprits.map(({ node, pod, rail, gpu, uplink }) => [
        { node, pod, rail, gpu, uplink: uplink && (uplink.subBlock ?? uplink.block ?? `between ${uplink.tier}s`) },
        1,
      ]),
    ),
    gauge("suspect_groups", "Groups of NICs or nodes that the evidence cannot tell apart.", report.suspects.length),
  ];
}

function nicGauges(nics: NicMeasurement[]): Gauge[] {
  const each = (value: (nic: NicMeasurement) => number | undefined, factor: number, labels: Labels = {}) =>
    nics.map((nic): Sample => [{ node: nic.node, rail: nic.rail, ...labels }, scaled(value(nic), factor)]);
  return [
    gauge("nic_bandwidth_bytes_per_second", "The best RDMA bandwidth that a NIC showed with any partner.", [
      ...each((nic) => nic.writeGbps, BYTES_PER_GIGABIT, { operation: "write" }),
      ...each((nic) => nic.readGbps, BYTES_PER_GIGABIT, { operation: "read" }),
    ]),
    gauge(
      "nic_floor_bytes_per_second",
      "The bandwidth that a NIC must reach.",
      each((nic) => nic.floorGbps?.value, BYTES_PER_GIGABIT),
    ),
    gauge(
      "nic_latency_seconds",
      "The best RDMA latency that a NIC showed with any partner.",
      each((nic) => nic.latencyMicroseconds, 1e-6),
    ),
  ];
}

function curveGauges(tool: string, curves: Curve[]): Gauge[] {
  const each = (value: (curve: Curve) => number | undefined) =>
    curves.map((curve): Sample => [{ run: curve.label, first_node: curve.nodes[0] }, scaled(value(curve), 1e9)]);
  return [
    gauge(`${tool}_bandwidth_bytes_per_second`, "Bandwidth at the largest message size.", each(largestMessageGBps)),
    gauge(
      `${tool}_floor_bytes_per_second`,
      "The bandwidth that a run must reach.",
      each((curve) => curve.floor?.value),
    ),
  ];
}

function listLabels(labels: Labels): string[] {
  const quoted = (value: string) => printable(value).replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
  return Object.entries(labels)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}="${quoted(String(value))}"`);
}

export function gaugeLines({ name, help, samples }: Gauge, common: Labels): string[] {
  // A repeated series makes Prometheus refuse the whole file, so the lowest value stands for them all.
  const series = new Map<string, number>();
  const shared = listLabels(common);
  for (const [labels, value] of samples) {
    if (value === undefined || !Number.isFinite(value)) continue;
    const key = [...shared, ...listLabels(labels)].join(",");
    series.set(key, Math.min(value, series.get(key) ?? value));
  }
  if (series.size === 0) return [];
  return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`, ...[...series].map(([key, n]) => `${name}{${key}} ${n}`)];
}

/** Prometheus's text format, for the node exporter's textfile collector or a Pushgateway. */
export function renderPrometheus(report: Report): string {
  const { nics, nccl, nixl } = report.measurements;
  const common = { target: report.target, simulated: String(report.simulated) };
  const gauges = [...runGauges(report), ...nicGauges(nics), ...curveGauges("nccl", nccl), ...curveGauges("nixl", nixl)];
  const notice = report.simulated ? [`# ${SIMULATED_NOTICE}`] : [];
  return `${[...notice, ...gauges.flatMap((each) => gaugeLines(each, common))].join("\n")}\n`;
}
