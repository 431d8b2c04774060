import { expect, test, vi } from "vitest";
import { fakeCluster } from "../cluster.fixture.js";
import { removeIfUnused } from "./handler.js";

const ours = { "llmd-gke.dev/cluster": "demo" };
const inside = (name) => [{ metadata: { name, namespace: "llm-d" } }];

test.each([
  ["ours and empty", ours, { ConfigMap: inside("kube-root-ca.crt") }, 0],
  ["ours, with a volume", ours, { PersistentVolumeClaim: inside("weights") }, 1],
  ["ours, with a model server", ours, { Pod: inside("decode-0") }, 1],
  ["somebody else's", {}, {}, 1],
])("a namespace that is %s", async (_, labels, contents, left) => {
  vi.spyOn(console, "log").mockImplementation(() => {});
  const api = fakeCluster({ Namespace: [{ metadata: { name: "llm-d", labels } }], ...contents });
  await removeIfUnused(api, { cluster: "demo", name: "llm-d" });
  expect(api.objects.Namespace).toHaveLength(left);
});
