import { stringify } from "yaml";
import { roleEdits, sharedEdits, type PodEdit } from "./pod-edits.js";
import type { Role, Target } from "./target.js";

/*
 * The component is made of replacements, not patches. llm-d's guides deploy custom resources, whose lists a merge
 * patch would overwrite, and name their container differently; a replacement merges by key into any kind.
 */

const SETTINGS = { kind: "Handoff", name: "llmd-gke" };
const WORKER = "spec.leaderWorkerTemplate.workerTemplate";

/** Where the pod templates of these roles are, in each kind of workload that llm-d's guides use. */
function targetsOf({ guide }: Target, roles: Role[], path: string) {
  const labelSelector = `llm-d.ai/role in (${roles.join(",")})`;
  const workloads = [
    { select: { kind: "Deployment", labelSelector }, templates: ["spec.template"] },
    { select: { kind: "LeaderWorkerSet", labelSelector }, templates: [WORKER] },
    ...(guide === "aggregated"
      ? []
      : [
          {
            select: { kind: "DisaggregatedSet" },
            templates: roles.map((role) => `spec.roles.[name=${role}].${WORKER}`),
          },
        ]),
  ];
  return workloads.map(({ select, templates }) => ({
    select,
    fieldPaths: templates.map((template) => `${template}.${path}`),
    options: { create: true },
  }));
}

/** Kubernetes reads YAML 1.1, in which a bare `y` is a boolean. */
export function yamlFile(comment: string, document: unknown): string {
  return `# ${comment}\n${stringify(document, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 })}`;
}

/** The two files of the kustomize component. */
export function componentFiles(target: Target): Record<string, string> {
  const groups: { name: string; roles: Role[]; edits: PodEdit[] }[] = [
    { name: "shared", roles: target.roles.map(({ role }) => role), edits: sharedEdits(target) },
    ...target.roles.map(({ role, gpus }) => ({ name: role, roles: [role], edits: roleEdits(target, role, gpus) })),
  ];
  const settings = {
    apiVersion: "llmd-gke.dev/v1",
    kind: SETTINGS.kind,
    metadata: { name: SETTINGS.name, annotations: { "config.kubernetes.io/local-config": "true" } },
    ...Object.fromEntries(
      groups.map(({ name, edits }) => [name, Object.fromEntries(edits.map((edit) => [edit.name, edit.value]))]),
    ),
  };
  const replacements = groups.flatMap(({ name, roles, edits }) =>
    edits.map((edit) => ({
      source: { ...SETTINGS, fieldPath: `${name}.${edit.name}` },
      targets: targetsOf(target, roles, edit.path),
    })),
  );
  const { cluster, namespace } = target.config;
  return {
    "settings.yaml": yamlFile(
      `What a model server needs on cluster ${cluster.name}. Only kustomize reads it.`,
      settings,
    ),
    "kustomization.yaml": yamlFile("Copies settings.yaml into the prefill and decode pods.", {
      apiVersion: "kustomize.config.k8s.io/v1alpha1",
      kind: "Component",
      namespace,
      resources: ["settings.yaml"],
      replacements,
    }),
  };
}
