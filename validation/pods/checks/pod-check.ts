import type { Finding, Status } from "../../report/types.js";
import type { PodFacts } from "../facts.js";

export interface PodCheck {
  id: string;
  /** What a pass means. */
  summary: string;
  /** Pure. It is given only the pods that could be inspected. */
  judge(pods: PodFacts[]): Finding[];
}

type Source = keyof PodFacts["commands"];

/** Makes findings about one pod that cite the commands behind them. */
export function findingsAbout({ pod, commands }: PodFacts, ...sources: Source[]) {
  return (status: Status, message: string, more: Partial<Finding> = {}): Finding => ({
    status,
    message,
    pod: pod.name,
    node: pod.node,
    commands: sources.flatMap((source) => commands[source] ?? []),
    ...more,
  });
}

export const REPLACE_NODE = "Move the pod to another node, and report this one to Google Cloud as a faulty host.";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
