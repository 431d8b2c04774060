import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { fakeCluster } from "../cluster.fixture.js";
import { checkGateway, handler } from "./handler.js";

const holding = (name, type, status = "True") => ({ metadata: { name }, status: { conditions: [{ type, status }] } });
const CRD = {
  kind: "CustomResourceDefinition",
  ...holding("inferencepools.inference.networking.k8s.io", "Established"),
};

const folder = mkdtempSync(join(tmpdir(), "llmd-gke-gateway-"));
const manifest = join(folder, "manifests.yaml");
writeFileSync(
  manifest,
  [{ kind: "CustomResourceDefinition", metadata: { name: "other" } }, CRD].map((o) => stringify(o)).join("---\n"),
);
afterAll(() => rmSync(folder, { recursive: true }));

const OLD = { className: "gke-l7-rilb", gkeVersion: "1.33.4-gke.1", manifest, timeoutSeconds: 0 };
const accepted = (more = {}) => fakeCluster({ GatewayClass: [holding("gke-l7-rilb", "Accepted")], ...more });

test("the CRD, and nothing else in its manifest, is installed where GKE does not own it", async () => {
  const api = accepted();
  expect((await checkGateway(api, OLD)).status).toBe("pass");
  expect(api.objects.CustomResourceDefinition).toEqual([CRD]);
});

test("where GKE owns the CRD, it is waited for and never installed", async () => {
  const api = accepted();
  const check = await checkGateway(api, { ...OLD, gkeVersion: "1.34.0-gke.1626000" });
  expect(check).toMatchObject({ status: "fail", summary: expect.stringContaining("is not served") });
  expect(api.objects.CustomResourceDefinition).toEqual([]);
});

test("a CRD that is there is used, and an unreadable manifest matters only without one", async () => {
  const inputs = { ...OLD, manifest: join(folder, "missing.yaml") };
  expect((await checkGateway(accepted({ CustomResourceDefinition: [CRD] }), inputs)).status).toBe("pass");
  expect((await checkGateway(accepted(), inputs)).summary).toContain("llmd-gke:inferencePoolManifest");
});

test("a class that is not accepted fails, and the next update looks again", async () => {
  const result = await checkGateway(accepted({ GatewayClass: [holding("gke-l7-rilb", "Accepted", "False")] }), OLD);
  expect(result.summary).toContain("gke-l7-rilb is not accepted");
  expect(handler.changed({ ...OLD, result }, OLD)).toBe(true);
  expect(handler.changed({ ...OLD, result: { status: "pass" } }, { ...OLD, gkeVersion: "1.35.1" })).toBe(false);
});
