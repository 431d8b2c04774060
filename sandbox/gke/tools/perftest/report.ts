import { seededHex } from "../../hardware/noise.js";
import type { Endpoint } from "./endpoint.js";
import { RULE, type Settings } from "./settings.js";

const TITLES = { write: "RDMA_Write", read: "RDMA_Read", send: "Send" };

export function testInfo({ settings, nic, gidIndex }: Endpoint, mtu: number): string[] {
  const { verb, latency, queuePairs, server } = settings;
  return [
    RULE,
    `                    ${TITLES[verb]} ${latency ? "Latency" : "BW"} Test`,
    ` Dual-port       : OFF\t\tDevice         : ${nic.verbsName}`,
    ` Number of qps   : ${queuePairs}\t\tTransport type : IB`,
    " Connection type : RC\t\tUsing SRQ      : OFF",
    " PCIe relax order: ON\t\tLock-free      : OFF",
    " ibv_wr* API     : ON\t\tUsing DDP      : OFF",
    ...(server === undefined ? [] : [` TX depth        : ${latency ? 1 : 128}`]),
    ...(latency ? [] : [" CQ Moderation   : 1", " CQE Poll Batch  : 16"]),
    ` Mtu             : ${mtu}[B]`,
    " Link type       : Ethernet",
    ` GID index       : ${gidIndex}`,
    verb === "read" ? " Outstand reads  : 16" : ` Max inline data : ${latency ? 220 : 0}[B]`,
    " rdma_cm QPs\t : OFF",
    " Data ex. method : Ethernet",
    RULE,
  ];
}

export function queuePairNumber({ process }: Endpoint): number {
  return 0x200 + (process.pid % 0x400);
}

export function addresses(side: "local" | "remote", end: Endpoint): string[] {
  const bytes = (end.gid?.value.replaceAll(":", "") ?? "0".repeat(32)).match(/../g) ?? [];
  const gid = bytes.map((byte) => String(parseInt(byte, 16)).padStart(2, "0")).join(":");
  return Array.from({ length: end.settings.queuePairs }).flatMap((_, index) => {
    const number = (queuePairNumber(end) + index).toString(16).padStart(4, "0");
    const sequence = seededHex(`${end.nic.mac}/${number}`, 6);
    return [
      ` ${side} address: LID 0000 QPN 0x${number} PSN 0x${sequence} RKey 0x021400 VAddr 0x007f3a5c810000`,
      ` GID: ${gid}`,
    ];
  });
}

export function tableHeader({ latency, gigabits, seconds }: Settings): string[] {
  const unit = gigabits ? "Gb/sec" : "MiB/sec";
  if (!latency) return [RULE, ` #bytes     #iterations    BW peak[${unit}]    BW average[${unit}]   MsgRate[Mpps]`];
  if (seconds !== undefined) return [RULE, " #bytes        #iterations       t_avg[usec]    tps average"];
  const percentiles = "99% percentile[usec]   99.9% percentile[usec] ";
  return [
    RULE,
    ` #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   ${percentiles}`,
  ];
}

export function messageCount({ seconds, iterations, queuePairs }: Settings, bytes: number, gbps: number): number {
  return seconds === undefined ? iterations * queuePairs : Math.round((gbps * 1e9 * seconds) / 8 / bytes);
}

export function bandwidthRow(settings: Settings, bytes: number, gbps: number): string {
  const average = settings.gigabits ? gbps : (gbps * 1e9) / 8 / 2 ** 20;
  const peak = settings.seconds === undefined ? average * 1.0005 : 0;
  const figure = (value: number) => value.toFixed(average < 0.1 ? 6 : 2).padEnd(7);
  const count = String(messageCount(settings, bytes, gbps)).padEnd(10);
  return ` ${String(bytes).padEnd(7)}    ${count}       ${figure(peak)}            ${figure(average)}\t\t   ${((gbps * 1000) / 8 / bytes).toFixed(6)}`;
}

export function latencyRow({ seconds, iterations }: Settings, bytes: number, typical: number): string {
  const size = String(bytes).padEnd(7);
  if (seconds !== undefined) {
    const perSecond = 1e6 / (2 * typical);
    return ` ${size}       ${Math.round(perSecond * seconds)}            ${typical.toFixed(2)}           ${perSecond.toFixed(2)}`;
  }
  const figures = [0.97, 2.1, 1, 1.003, 0.03, 1.05, 2.1].map((factor) => (typical * factor).toFixed(2).padEnd(14));
  return ` ${size} ${String(iterations).padEnd(13)} ${figures.join(" ")}`;
}
