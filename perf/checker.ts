// One `check`, in a process of its own, so that the simulated nodes count toward neither its time nor its memory.
import { keepHeapSmall } from "../platform/heap.js";
import { checkCluster, connect, type Level, type Report } from "../validation/index.js";

export interface Checked {
  report: Pick<Report, "verdict" | "rounds" | "loadSeconds" | "coverage" | "culprits" | "suspects">;
  requests: number;
  /** Wall time less the time spent waiting for the simulated cluster. */
  ownSeconds: number;
  /** Of all threads, in the program and in the kernel. */
  cpuSeconds: number;
  peakMegabytes: number;
}

keepHeapSmall();
const [server, out, level = "standard"] = process.argv.slice(2);
const kubeconfig = {
  clusters: [{ name: "bench", cluster: { server, "insecure-skip-tls-verify": true } }],
  users: [{ name: "bench", user: {} }],
  contexts: [{ name: "bench", context: { cluster: "bench", user: "bench" } }],
  "current-context": "bench",
};
const cluster = connect({ kubeconfigText: JSON.stringify(kubeconfig) });
const options = { out, settings: { level: level as Level } };
const { verdict, rounds, loadSeconds, coverage, culprits, suspects } = await checkCluster(cluster, options);
cluster.close();
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
const checked: Checked = {
  report: { verdict, rounds, loadSeconds, coverage, culprits, suspects },
  requests: cluster.requests,
  ownSeconds: performance.now() / 1000 - performance.eventLoopUtilization().idle / 1000,
  cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
  peakMegabytes: maxRSS / 1024,
};
console.log(JSON.stringify(checked));
