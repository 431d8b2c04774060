import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseStackConfig, toRawConfig } from "./index.js";
import { H200, mistakesIn, rawStack, spot, stackWith } from "./stack.fixture.js";

test("every mistake is reported at once, with its value and a fix", () => {
  const raw = rawStack({
    path: "dranet",
    gatway: "internal",
    pools: { h200: { ...H200, nodes: -1, zone: "us-east1-b", capacity: "on-demand", machinetype: "x" } },
    gates: { level: "ful" },
  });
  delete raw["gcp:project"];
  expect(mistakesIn(() => parseStackConfig(raw))).toEqual({
    "gcp:project": expect.stringMatching(/Missing.*pulumi config set/),
    "llmd-gke:path": expect.stringMatching(/"dranet".*one of dra, multinet, none/),
    "llmd-gke:gatway": expect.stringContaining("Did you mean llmd-gke:gateway?"),
    "llmd-gke:gates.level": expect.stringContaining("Did you mean full?"),
    "llmd-gke:pools.h200.machinetype": expect.stringContaining("Did you mean machineType?"),
    "llmd-gke:pools.h200.nodes": expect.stringMatching(/-1.*from 0 to 1000/),
    "llmd-gke:pools.h200.zone": expect.stringContaining("not in us-south1"),
    "llmd-gke:pools.h200.capacity": expect.stringContaining("does not offer a3-ultragpu-8g as on-demand"),
    "llmd-gke:pools.h200.reservation": expect.stringContaining("Remove it"),
  });
});

test("one bad value is one mistake, and is not reported again as missing or in conflict", () => {
  const mistakes = mistakesIn(() =>
    stackWith({ pools: { h200: { ...H200, reservation: "zones/b/r" } }, network: { vpc: "VPC", subnet: "nodes" } }),
  );
  expect(mistakes).toEqual({
    "llmd-gke:pools.h200.reservation": expect.stringContaining("with no zone"),
    "llmd-gke:network.vpc": expect.stringContaining("lower-case"),
  });
});

test("a misspelt prefix is a mistake, and other packages' keys are not", () => {
  const raw = { ...rawStack(), "llmd_gke:gateway": "internal", "gcp:zone": "x", "aws:token": { secure: "v1:abc" } };
  expect(mistakesIn(() => parseStackConfig(raw))).toEqual({
    "llmd_gke:gateway": "Unknown key. Did you mean llmd-gke:gateway?",
  });
});

test("an encrypted value of ours is named as that", () => {
  const raw = { ...rawStack({ cluster: { secure: "v1:abc" } }), "gcp:project": { secure: "v1:abc" } };
  expect(mistakesIn(() => parseStackConfig(raw))).toEqual({
    "gcp:project": expect.stringContaining("encrypted"),
    "llmd-gke:cluster": expect.stringContaining("encrypted"),
  });
});

test("values are read as Pulumi hands them over: as text", () => {
  const config = stackWith({ lasting: true, gates: { timeoutSeconds: 90 } });
  const asText = Object.entries(toRawConfig(config)).map(([key, value]) => [
    key,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  expect(parseStackConfig(Object.fromEntries(asText))).toEqual(config);
});

test.each(["2027-03-31", "2027-03-31 00:00:00 +0000 UTC", "2027-03-31T00:00:00Z"])("%s is a date", (expires) => {
  const { gates } = stackWith({ gates: { waivers: [{ check: "rdma-bandwidth", reason: "known", expires }] } });
  expect(gates.waivers[0].expires).toBe("2027-03-31");
});

test("an existing cluster needs no pools, and one of ours does", () => {
  expect(stackWith({ cluster: { name: "theirs", existing: true }, pools: undefined }).pools).toEqual({});
  expect(mistakesIn(() => stackWith({ pools: undefined }))).toHaveProperty(["llmd-gke:pools"]);
});

test("a pool without RDMA may sit beside one that has it", () => {
  expect(Object.keys(stackWith({ pools: { h200: H200, l4: spot("g2-standard-4") } }).pools)).toHaveLength(2);
});

test("no value of any key crashes the parser", async () => {
  const config = toRawConfig(stackWith({ gateway: "internal" }));
  const paths = (value, path = []) =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([key, child]) => [[...path, key], ...paths(child, [...path, key])])
      : [];
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("__proto__", "constructor", "0.0.0.0/0", [null]),
  );
  await fc.assert(
    fc.property(fc.constantFrom(...paths(config)), anything, (path, value) => {
      const raw = structuredClone(config);
      path.slice(0, -1).reduce((parent, key) => parent[key], raw)[path.at(-1)] = value;
      for (const message of Object.values(mistakesIn(() => parseStackConfig(raw))))
        expect(message).not.toContain("undefined");
    }),
    { seed: 1, numRuns: 300 },
  );
});
