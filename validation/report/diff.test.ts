import { describe, expect, it } from "vitest";
import { renderDiff } from "./diff-text.js";
import { diffReports } from "./diff.js";
import { AWKWARD_TEXT, fleetRun, runWithText } from "./report.fixture.js";

const healthy = fleetRun({ nodes: 4 }).report;
const slow = fleetRun({ nodes: 4, slow: [[3, 5]] }).report;

describe("diffReports", () => {
  it("finds nothing between a run and itself", () => {
    expect(diffReports(slow, slow)).toMatchObject({ regressed: false, checks: [], nics: [], measurements: [] });
  });

  it("names what got worse", () => {
    const diff = diffReports(healthy, slow);
    expect(diff).toMatchObject({
      regressed: true,
      checks: [{ name: "rdma-bandwidth", before: "pass", after: "fail", worse: true }],
      nics: [{ name: "gke-demo-h200-3, rail 5", worse: true }],
      culprits: { added: [{ node: "gke-demo-h200-3", rail: 5 }] },
    });
    expect(renderDiff(diff)).toContain("gke-demo-h200-3, rail 5 write: 369 -> 230 Gb/s (-38%), worse");
  });

  it("clears a culprit that was measured again and passed", () => {
    expect(diffReports(slow, healthy)).toMatchObject({ regressed: false, culprits: { cleared: [{ rail: 5 }] } });
  });

  it.each([
    ["busy", fleetRun({ nodes: 4, busy: [3] }).report],
    ["gone", fleetRun({ nodes: 3 }).report],
  ])("does not clear a culprit whose node is %s", (_, later) => {
    expect(diffReports(slow, later).culprits).toMatchObject({ cleared: [], unconfirmed: [{ rail: 5 }] });
  });

  it("counts a figure only past the threshold, and higher latency as worse", () => {
    const later = structuredClone(healthy);
    later.measurements.nics[0].writeGbps *= 0.93;
    later.measurements.nics[0].latencyMicroseconds *= 1.07;
    expect(diffReports(healthy, later).regressed).toBe(false);
    expect(diffReports(healthy, later, 5).measurements.map(({ worse }) => worse)).toEqual([true, true]);
  });

  it("lists nodes that came and went", () => {
    const diff = diffReports(fleetRun({ nodes: 3 }).report, healthy);
    expect(diff).toMatchObject({ regressed: false, nics: [], nodes: { added: ["gke-demo-h200-3"], removed: [] } });
  });

  it("says when either run is simulated, and prints no terminal escape", () => {
    const text = renderDiff(diffReports({ ...healthy, simulated: false }, runWithText(AWKWARD_TEXT).report));
    expect(text).toMatch(/^SIMULATED/);
    expect(text).not.toContain("\u001b");
  });
});
