import type { PulumiFn } from "@pulumi/pulumi/automation/index.js";
import type { StackConfigInput } from "../../config/index.js";
import type { Check, Report, Verdict } from "../../validation/report/types.js";

export type ProgressEvent =
  /** Pulumi's own display, as it arrives. */
  | { kind: "output"; text: string }
  | { kind: "resource"; state: "started" | "done" | "failed"; change: Change }
  | { kind: "message"; severity: "info" | "warning" | "error"; text: string; resource?: string };

/** Give either `file` or `config`. State lives in the backend that Pulumi is logged in to. */
export interface StackOptions {
  /** A stack file. It is never written to. */
  file?: string;
  /** The stack file's keys, without their prefixes. */
  config?: StackConfigInput;
  /** Default: the NAME of `Pulumi.NAME.yaml`, else the cluster's name. */
  stack?: string;
  /** Added to the environment of Pulumi and its program, such as PULUMI_BACKEND_URL or PULUMI_CONFIG_PASSPHRASE. */
  env?: Record<string, string>;
  /** For a new stack. Default: the file's `secretsprovider`, else the backend's. */
  secretsProvider?: string;
  /** An inline program to run in place of the package's. */
  program?: PulumiFn;
  /** The evidence folder of `up` and `check`. Default: a new one in the user's state directory. */
  out?: string;
  onEvent?: (event: ProgressEvent) => void;
  /** Pulumi finishes the steps under way and starts no more; the call then throws `CancelledError`. */
  signal?: AbortSignal;
}

export interface Change {
  op: "create" | "update" | "replace" | "delete";
  /** Pulumi's type token. Gates are `pulumi-nodejs:dynamic/llmd-gke:KIND`. */
  type: string;
  name: string;
  /** The inputs that differ, as paths such as `nodeConfig.labels`. */
  changed: string[];
}

export interface PoolSize {
  machineType: string;
  /** The maximum, where GKE sizes the pool. */
  nodes: number;
  gpus: number;
}

export interface PoolChange {
  name: string;
  /** `roll` recreates the nodes a few at a time. `refused` means that the guard stopped the preview first. */
  effect: "same" | "create" | "update" | "resize" | "roll" | "replace" | "delete" | "refused";
  before?: PoolSize;
  after?: PoolSize;
}

export interface PreviewResult {
  stack: string;
  project: string;
  region: string;
  cluster: string;
  /** Empty when nothing would change. Incomplete when there are refusals. */
  changes: Change[];
  /** Every GPU or TPU pool in the state or the stack file. */
  pools: PoolChange[];
  gpus: { before: number; after: number };
  /** Nodes would go: a pool is replaced, deleted or shrunk, or the guard refused a change for that reason. */
  losesGpus: boolean;
  /** Why the guard would stop the update. */
  refusals: string[];
  warnings: string[];
  preflight: Check[];
}

/** The stack's outputs, with secrets in the clear. */
export interface StackOutputs extends Record<string, unknown> {
  ready?: boolean;
  kubeconfig?: string;
}

export interface UpResult {
  stack: string;
  /** False also where a pool is unverified by design, such as an empty one. */
  ready: boolean;
  verdict: Verdict;
  changes: Change[];
  outputs: StackOutputs;
  /** Absent when no gate ran, and the last run's evidence is not on this machine. */
  report?: Report;
}

export interface ChangeResult {
  stack: string;
  changes: Change[];
}

export interface ModelServer {
  namespace: string;
  pod: string;
  node?: string;
}

export interface StackStatus {
  stack: string;
  /** As of the last update. `check` measures again. */
  ready: boolean;
  verdict?: Verdict;
  /** The gates' summary: coverage, culprits and the evidence folder. */
  summary?: Record<string, unknown>;
  resources: { type: string; name: string }[];
  pools: ({ name: string } & PoolSize)[];
  lastUpdate?: { kind: string; result: string; time: string };
  /** Absent when there is no cluster, or it does not answer. */
  modelServers?: ModelServer[];
}
