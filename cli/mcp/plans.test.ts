import { describe, expect, it } from "vitest";
import { fleetRun } from "../../validation/report/report.fixture.js";
import { brief } from "./brief.js";
import { ShownPlans } from "./plans.js";

const stack = { path: "/infra/Pulumi.prod.yaml", bytes: Buffer.from("nodes: 2") };

describe("a digest", () => {
  it("allows one run", () => {
    const plans = new ShownPlans();
    const digest = plans.record("up", stack, [], {});
    plans.spend(plans.find(digest, "up", stack));
    expect(() => plans.find(digest, "up", stack)).toThrow("has been used");
  });

  it("is for one action on one file, as it was", () => {
    const plans = new ShownPlans();
    const digest = plans.record("up", stack, [], {});
    expect(() => plans.find(digest, "destroy", stack)).toThrow("is for up");
    expect(() => plans.find(digest, "up", { ...stack, path: "/infra/Pulumi.test.yaml" })).toThrow(stack.path);
    expect(() => plans.find(digest, "up", { ...stack, bytes: Buffer.from("nodes: 200") })).toThrow("has changed");
    expect(() => new ShownPlans().find(digest, "up", stack)).toThrow("no such plan");
  });

  it("lapses after an hour", () => {
    let now = 0;
    const plans = new ShownPlans(() => now);
    const digest = plans.record("up", stack, [], {});
    now = 61 * 60_000;
    expect(() => plans.find(digest, "up", stack)).toThrow("60 minutes old");
  });
});

describe("a brief result", () => {
  it("keeps the culprit of a large fleet in a few kilobytes, without the kubeconfig", () => {
    const { report } = fleetRun({ nodes: 720, slow: [[400, 2]], busy: [1, 2] });
    const result = brief({ report, outputs: { kubeconfig: "apiVersion: v1", ready: false } });
    expect(result.outputs).toEqual({ ready: false });
    expect(result.report).toMatchObject({ simulated: true, culprits: report.culprits });
    expect(result.report.checks[1]).toMatchObject({ status: "fail", findingsLeftOut: 7 });
    expect(JSON.stringify(result).length).toBeLessThan(5000);
  });
});
