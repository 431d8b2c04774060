import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { imageFor } from "../platform/images.js";

const GPUS = { prefill: "1", decode: "4" };

/** A model server as a guide has it, with a claim on the guide's own template. */
export function podTemplate(role) {
  const labels = { "llm-d.ai/role": role, "llm-d.ai/model": "test" };
  const server = {
    name: "modelserver",
    image: imageFor("serving", undefined),
    command: ["vllm", "serve"],
    env: [{ name: "KEPT", value: "yes" }],
    securityContext: { capabilities: { add: ["SYS_RAWIO"] } },
    resources: {
      limits: { "nvidia.com/gpu": GPUS[role] },
      requests: { "nvidia.com/gpu": GPUS[role] },
      claims: [{ name: "theirs" }],
    },
  };
  const resourceClaims = [{ name: "theirs", resourceClaimTemplateName: "gke-rdma-template" }];
  return { metadata: { labels }, spec: { containers: [server], resourceClaims } };
}

export function deployment(role) {
  const template = podTemplate(role);
  const { labels } = template.metadata;
  const spec = { replicas: 1, selector: { matchLabels: labels }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: role, labels }, spec };
}

/** Stands in for a clone of llm-d at `dir/llm-d`, with these workloads in the P/D guide's GKE overlay. */
export function writeGuide(dir, workloads) {
  const overlay = join(dir, "llm-d/guides/pd-disaggregation/modelserver/gpu/vllm/gke/base");
  mkdirSync(overlay, { recursive: true });
  writeFileSync(join(overlay, "kustomization.yaml"), "resources: [workloads.yaml]\n");
  writeFileSync(
    join(overlay, "workloads.yaml"),
    workloads.map((one) => stringify(one, { version: "1.1", aliasDuplicateObjects: false })).join("---\n"),
  );
}
