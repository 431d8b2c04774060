export const NAMESPACE = "llm-d";
export const TOKEN = "made-up-token-0123456789";

export const SECRET = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "tokens", namespace: NAMESPACE },
  stringData: { token: TOKEN },
};

const fromSecret = (name) => ({ name, valueFrom: { secretKeyRef: { name: "tokens", key: "token" } } });

/** A pod as llm-d's P/D guide has it, with a secret in every place where one turns up. */
export function modelServer({ model, role, node, gpus = 1, env = {}, preflight = false }) {
  const claims = Array.from({ length: gpus }, (_, index) => `gpu-${index}`);
  const container = {
    name: "modelserver",
    image: "docker.io/vllm/vllm-openai:v0.31.0",
    command: [...(preflight ? ["python3", "/preflight/llm-d-preflight-checks.py", "--"] : []), "vllm", "serve"],
    args: [model, `--port=${role === "decode" ? 8200 : 8000}`, "--api-key", TOKEN],
    env: [
      ...["HF_TOKEN", "LICENCE", ...(preflight ? [] : ["NIXL_BUCKET"])].map(fromSecret),
      { name: "VLLM_API_KEY", value: TOKEN },
      { name: "VLLM_NIXL_SIDE_CHANNEL_HOST", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
      ...Object.entries({ UCX_IB_ROCE_REACHABILITY_MODE: "all", ...env }).map(([name, value]) => ({ name, value })),
    ],
    securityContext: { capabilities: { add: ["IPC_LOCK"] } },
    resources: { claims: claims.map((name) => ({ name })) },
    volumeMounts: preflight ? [{ name: "preflight", mountPath: "/preflight" }] : [],
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: `${model}-${role}`,
      namespace: NAMESPACE,
      labels: { "llm-d.ai/model": model, "llm-d.ai/role": role },
    },
    spec: {
      nodeSelector: { "kubernetes.io/hostname": node },
      tolerations: [{ key: "nvidia.com/gpu", operator: "Exists" }],
      resourceClaims: claims.map((name) => ({ name, resourceClaimTemplateName: "llmd-gke-gpu-nic" })),
      containers: [container],
      volumes: preflight ? [{ name: "preflight", configMap: { name: "llm-d-preflight-checks" } }] : [],
    },
  };
}
