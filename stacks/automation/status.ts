import type { V1Pod } from "@kubernetes/client-node";
import { holdsDevices } from "../../validation/gather/busy.js";
import { connect, HASTY } from "../../validation/gather/connect.js";
import { PROBE_NAMESPACE } from "../../validation/gather/probe-names.js";
import { presentPools } from "../review/pools.js";
import { nameOf } from "../review/steps.js";
import { plainOutputs } from "./outputs.js";
import { sourceOf } from "./source.js";
import type { ModelServer, StackOptions, StackStatus } from "./types.js";
import { readState, withStack } from "./workspace.js";

function isModelServer(pod: V1Pod): boolean {
  const { namespace, labels = {} } = pod.metadata ?? {};
  return namespace !== PROBE_NAMESPACE && (holdsDevices(pod) || "llm-d.ai/role" in labels);
}

/** Undefined when the cluster does not answer, which must not stand in the way of a destroy. */
async function listModelServers(kubeconfigText: string): Promise<ModelServer[] | undefined> {
  try {
    const cluster = connect({ kubeconfigText }, HASTY);
    const pods = await cluster.list("Pod", { fieldSelector: "status.phase=Running" }).finally(() => cluster.close());
    return pods.filter(isModelServer).map(({ metadata, spec }) => ({
      namespace: metadata?.namespace ?? "",
      pod: metadata?.name ?? "",
      node: spec?.nodeName,
    }));
  } catch {
    return undefined;
  }
}

/** What the state holds, the verdict of the last update, and the model servers that run now. It measures nothing. */
export async function status(options: StackOptions): Promise<StackStatus> {
  const source = sourceOf(options);
  return withStack(source, options, "refuse", async (stack) => {
    const [state, last] = await Promise.all([readState(stack), stack.info(false)]);
    const outputs = state.length > 0 ? plainOutputs(await stack.outputs()) : {};
    const { summary } = outputs;
    return {
      stack: source.name,
      ready: outputs.ready === true,
      verdict: summary?.verdict,
      summary,
      resources: state
        .filter(({ type }) => /^(gcp|kubernetes|command):/.test(type))
        .map(({ type, urn }) => ({ type, name: nameOf(urn) })),
      pools: [...presentPools(state)].map(([name, { size }]) => ({ name, ...size })),
      lastUpdate: last && { kind: last.kind, result: last.result, time: last.startTime.toISOString() },
      modelServers: outputs.kubeconfig ? await listModelServers(outputs.kubeconfig) : undefined,
    };
  });
}
