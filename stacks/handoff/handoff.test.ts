import { expect, test } from "vitest";
import { parse } from "yaml";
import { defineStackConfig } from "../../config/index.js";
import { handoffFiles, handoffFor } from "./index.js";

function stack({ pool, ...rest } = {}) {
  const base = {
    machineType: "a3-ultragpu-8g",
    zone: "us-south1-b",
    nodes: 2,
    capacity: "reservation",
    reservation: "r",
  };
  const pools = { gpu: { ...base, ...pool } };
  return defineStackConfig({
    project: "acme",
    region: "us-south1",
    path: "dra",
    cluster: { name: "c" },
    pools,
    ...rest,
  });
}
const issues = (options) => handoffFor(stack(options)).knownIssues.map(({ id }) => id);
const L4 = { machineType: "g2-standard-24", capacity: "on-demand", reservation: undefined };

test("lists only the known issues that the stack can meet", () => {
  expect(issues({ topologyLabels: true })).toEqual(["gib-version", "nccl-tuner", "ld-library-path", "autoconfig-rdma"]);
  expect(issues({ path: "multinet" })).not.toContain("autoconfig-rdma");
  expect(issues({ path: "none", pool: L4 })).toEqual(["ld-library-path"]);
  expect(issues({ guide: "wide-ep" })).toEqual(
    expect.arrayContaining(["deepep-privileges", "deepep-r580", "all-to-all"]),
  );
  expect(issues({ guide: "wide-ep", pool: { driverVersion: "570.124.06" } })).not.toContain("deepep-r580");
  expect(issues({ pool: { capacity: "spot", reservation: undefined } })).toContain("topology-labels");
});

test("the router scores decode pods by their distance from the prefill pod", () => {
  const { epp } = parse(handoffFiles(stack())["router.values.yaml"]).router;
  const { plugins, schedulingProfiles } = parse(epp.pluginsCustomConfig[epp.pluginsConfigFile]);
  expect(plugins).toContainEqual({ type: "disagg-profile-handler", parameters: { stageOrder: "prefill-first" } });
  const used = (profile) => schedulingProfiles.find(({ name }) => name === profile).plugins.map((use) => use.pluginRef);
  expect(used("decode")).toContain("topology-affinity-scorer");
  expect(plugins.map(({ type }) => type)).toEqual(expect.arrayContaining([...used("prefill"), ...used("decode")]));
});

test("a pool without RDMA gets no RDMA settings and no router values", () => {
  const handoff = handoffFor(stack({ path: "none", pool: L4 }));
  expect(handoff).toMatchObject({ guide: "aggregated", claimTemplate: null });
  expect(handoff.environment).toEqual({});
  expect(handoffFiles(stack({ path: "none", pool: L4 }))).not.toHaveProperty(["router.values.yaml"]);
});

test("refuses a pool or a GPU count that the stack cannot serve", () => {
  expect(() => handoffFor(stack(), { pool: "other" })).toThrow(/no pool "other".*gpu/);
  expect(() => handoffFor(stack(), { decodeGpus: 9 })).toThrow(/from 1 to 8/);
  expect(() => handoffFor(stack({ path: "multinet" }), { prefillGpus: 1 })).toThrow(/exactly 8/);
});
