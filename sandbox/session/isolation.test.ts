import { describe, expect, it } from "vitest";
import { isolatedEnvironment } from "./environment.js";
import { harmlessConfig } from "./stack-copy.js";

describe("the copy of a stack file", () => {
  it("loses credentials, endpoints and encrypted values, and keeps the rest", () => {
    const kept = {
      "gcp:project": "acme-ml",
      "gcp:region": "us-south1",
      "llmd-gke:cluster": { name: "pd" },
      "other:colour": "green",
    };
    const dropped = {
      "gcp:credentials": "key.json",
      "gcp:config:accessToken": "token",
      "gcp:impersonateServiceAccount": "deploy@acme-ml.iam.gserviceaccount.com",
      "gcp:containerCustomEndpoint": "https://container.example/v1/",
      "kubernetes:kubeconfig": "prod.yaml",
      "other:database": { users: [{ password: { secure: "v1:abc" } }] },
    };
    expect(harmlessConfig({ ...kept, ...dropped })).toEqual(kept);
  });
});

describe("the sandbox's environment", () => {
  const layout = Object.fromEntries(
    ["root", "project", "home", "tmp", "bin", "backend", "pulumiHome", "kubernetes", "kubeconfig"].map((name) => [
      name,
      `/box/${name}`,
    ]),
  );
  const build = (outer) => isolatedEnvironment({ outer, layout, controlUrl: "http://127.0.0.1:1", nodeCount: 2 });

  it("holds nothing that leads to the user's accounts", () => {
    const names = `PULUMI_ACCESS_TOKEN PULUMI_BACKEND_URL PULUMI_STACK PULUMI_CONFIG_PASSPHRASE_FILE KUBECONFIG
      GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CREDENTIALS GOOGLE_IMPERSONATE_SERVICE_ACCOUNT GCLOUD_KEYFILE_JSON
      CLOUDSDK_CONFIG CLOUDSDK_CORE_PROJECT KUBERNETES_SERVICE_HOST HELM_KUBEAPISERVER https_proxy ALL_PROXY NO_PROXY
      XDG_CONFIG_HOME LLMD_GKE_OUT`.split(/\s+/);
    const env = build(Object.fromEntries(names.map((name) => [name, "the-real-thing"])));
    expect(Object.values(env).join()).not.toContain("the-real-thing");
    expect(env.HOME).toBe("/box/home");
  });

  it("keeps the user's other variables, and their own time limit", () => {
    const env = build({ EDITOR: "vi", PATH: "/usr/bin", LLMD_GKE_TIMEOUT_SECONDS: "7" });
    expect(env).toMatchObject({ EDITOR: "vi", PATH: "/box/bin:/usr/bin", LLMD_GKE_TIMEOUT_SECONDS: "7" });
  });
});
