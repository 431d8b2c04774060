// Made-up output in each tool's own layout.

export const framed = (label, output, code = 0) => `@@ begin ${label}\n${output}\n@@ end ${label} ${code}\n`;

const RULE = "-".repeat(87);

export function perftestOutput(gbps) {
  const header = " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]";
  const row = ` 65536      2181000          0.00               ${gbps.toFixed(2)}\t\t   ${((gbps * 125) / 65536).toFixed(6)}`;
  return [RULE, "                    RDMA_Write BW Test", RULE, header, row, RULE].join("\n");
}

export function ncclOutput({ hosts, busbw = 330, wrong = 0, transports = hosts.map(() => "gIB"), gpus = 2 }) {
  const ranks = hosts.length * gpus;
  const algbw = busbw / (1 - 1 / ranks);
  const bytes = 2 ** 33;
  const group = `${(bytes / algbw / 1000).toFixed(0)}  ${algbw.toFixed(2)}  ${busbw.toFixed(2)}  ${wrong}`;
  return [
    ...Array.from(
      { length: ranks },
      (_, rank) => `#  Rank  ${rank} Group  0 Pid 70 on ${hosts[Math.floor(rank / gpus)]} device  0`,
    ),
    ...hosts.map((host, index) => `${host}:70:95 [0] NCCL INFO Using network ${transports[index]}`),
    "#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong",
    `  ${bytes}     ${bytes / 4 / ranks}     float    none      -1    ${group}    ${group}`,
    `# Out of bounds values : ${wrong ? "2 FAILED" : "0 OK"}`,
    `# Avg bus bandwidth    : ${busbw}`,
  ].join("\n");
}

export function ucxTable(
  row,
  operation = "remote memory read by ucp_get*(multi) into cuda/GPU0 from cuda/dev[0]",
  scope = "inter-node",
) {
  const lines = [
    `| agent ${scope} cfg#1 |`,
    `| ${operation} |`,
    "| Range | Description | Config |",
    "| 0..2K | copy-out | rc_mlx5/mlx5_0:1/path0 |",
  ];
  return [...lines, `| 2049..inf | ${row} |`].map((line) => `[1760000000.000001] [probe:41   :0]   ${line}`).join("\n");
}

export const ZERO_COPY = "zero-copy | rc_mlx5/mlx5_0:1 50% on path0 and 50% on path1";
export const OVER_TCP = "software emulation | tcp/eth0";
export const NO_DEVICE_WARNING =
  "[1760000000.000000] [probe:41   :0] ucp_context.c:1339 UCX  WARN  network device 'mlx5_0:1' is not available, please use one or more of: 'eth0'(tcp)";

export function nixlbenchOutput(gigabytesPerSecond, row = ZERO_COPY) {
  return [
    "Block Size (B)      Batch Size     B/W (GB/Sec)   Avg Lat. (us)  Avg Prep (us)",
    ucxTable(row),
    `67108864            1              ${gigabytesPerSecond.toFixed(6)}      ${(67108.864 / gigabytesPerSecond).toFixed(1)}  12.0`,
  ].join("\n");
}

export function iperf3Output(gbps) {
  const sum = { seconds: 3, bytes: (gbps * 3e9) / 8, bits_per_second: gbps * 1e9 };
  return JSON.stringify(
    { start: { test_start: { protocol: "TCP" } }, end: { sum_sent: sum, sum_received: sum } },
    null,
    "\t",
  );
}
