import type { Guide, StackConfig } from "../../config/index.js";
import { componentFiles, yamlFile } from "./component.js";
import { knownIssuesOf, type KnownIssue } from "./known-issues.js";
import { annotationsOf, claimTemplateOf, environmentOf, nodeSelectorOf, tolerationsOf } from "./pod-edits.js";
import { routerValues } from "./router.js";
import { targetOf, type HandoffOptions, type Target } from "./target.js";

export type { HandoffOptions, KnownIssue };

/** What llm-d's deployment needs on this cluster. */
export interface Handoff {
  guide: Guide;
  namespace: string;
  machineType: string;
  /** The llm-d releases that it suits. */
  llmdVersion: string;
  nextCommand: string;
  claimTemplate: string | null;
  annotations: Record<string, string>;
  nodeSelector: Record<string, string>;
  tolerations: { key: string; operator: string; effect: string }[];
  environment: Record<string, string>;
  knownIssues: KnownIssue[];
}

export const HANDOFF_FOLDER = "llmd-gke-handoff";
export const ROUTER_VALUES_FILE = "router.values.yaml";

/** The first release with the router's topology plugins. */
const LLMD_VERSION = "v0.9 or later";

const GKE_OVERLAYS: Record<Guide, string> = {
  "pd-disaggregation": "guides/pd-disaggregation/modelserver/gpu/vllm/gke/base",
  "wide-ep": "guides/wide-ep/modelserver/gpu/vllm-deepseek-r1-0528/gke",
  aggregated: "guides/optimized-baseline/modelserver/gpu/vllm/gke/standard",
};

function overlay({ guide, pool }: Target, llmd: string): string {
  // llm-d has a different overlay for each TPU generation and model.
  const [comment, resources] = pool.machine.tpu
    ? ["Under resources, list the overlay that llm-d's guide gives for your TPU and model.", []]
    : ["llm-d's own GKE overlay, fitted to this cluster.", [`${llmd}/${GKE_OVERLAYS[guide]}`]];
  return yamlFile(comment, {
    apiVersion: "kustomize.config.k8s.io/v1beta1",
    kind: "Kustomization",
    resources,
    components: ["component"],
  });
}

/** Pure: it needs no cluster. Undefined for a stack with no pool. */
export function handoffFor(config: StackConfig, options: HandoffOptions = {}): Handoff | undefined {
  const target = targetOf(config, options);
  if (!target) return undefined;
  return {
    guide: target.guide,
    namespace: config.namespace,
    machineType: target.pool.machineType,
    llmdVersion: LLMD_VERSION,
    nextCommand: `llmd-gke handoff STACK_FILE && kubectl apply -k ${HANDOFF_FOLDER}`,
    claimTemplate: claimTemplateOf(target) ?? null,
    annotations: annotationsOf(target),
    nodeSelector: nodeSelectorOf(target),
    tolerations: tolerationsOf(target),
    environment: environmentOf(target),
    knownIssues: knownIssuesOf(target),
  };
}

/** The same as files, by path: the kustomize component, an overlay that uses it, and the router's values. */
export function handoffFiles(config: StackConfig, options: HandoffOptions = {}): Record<string, string> {
  const target = targetOf(config, options);
  if (!target) return {};
  const component = Object.entries(componentFiles(target)).map(([name, text]) => [`component/${name}`, text] as const);
  return {
    "kustomization.yaml": overlay(target, options.llmd ?? "../llm-d"),
    ...Object.fromEntries(component),
    ...(target.roles.length > 1 && { [ROUTER_VALUES_FILE]: routerValues() }),
  };
}
