import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { marked } from "marked";
import { afterAll, describe, expect, it } from "vitest";
import { InputError } from "../../platform/input-error.js";
import { escapeMarkdown, escapeMarkup, oneLine } from "./escape.js";
import { writeReportFiles } from "./files.js";
import { FORMATS } from "./formats.js";
import { shownCommands } from "./html/selection.js";
import { AWKWARD_TEXT, fleetRun, runWithText } from "./report.fixture.js";
import { readReport, readReportCommands } from "./saved.js";
import { renderTerminal } from "./terminal.js";

const { html, markdown, junit, prometheus } = FORMATS;
const renderers = {
  terminal: (report) => renderTerminal(report),
  html: html.render,
  markdown: markdown.render,
  junit: junit.render,
  prometheus: prometheus.render,
};
const failed = fleetRun({ slow: [[1, 3]] });
const awkward = runWithText(AWKWARD_TEXT);

describe.each(Object.entries(renderers))("%s", (_, render) => {
  it("says at the top when, and only when, a run is simulated", () => {
    expect(render(failed.report, []).slice(0, 400)).toContain("SIMULATED");
    expect(render({ ...failed.report, simulated: false }, [])).not.toContain("SIMULATED");
  });

  it("names the culprit", () => {
    expect(render(failed.report, [])).toMatch(/gke-demo-h200-1, rail 3|culprit\{.*node="gke-demo-h200-1",rail="3"/);
  });

  it("lets no control character through", () => {
    expect(render(awkward.report, awkward.commands).replace(/[\n\t]/g, "")).not.toMatch(/[\p{Cc}\u202e]/u);
  });
});

describe("terminal", () => {
  it("has colour only when asked", () => {
    expect(renderTerminal(failed.report)).not.toContain("\u001b");
    expect(renderTerminal(failed.report, { color: true })).toContain("\u001b[31m");
  });

  it("lets no text start a line", () => {
    expect(renderTerminal(awkward.report)).not.toMatch(/^\s*(::error|# READY)/m);
  });

  it("stays short when a whole fleet fails, and counts what it leaves out", () => {
    const text = renderTerminal(fleetRun({ nodes: 100, slow: Array.from({ length: 100 }, (_, n) => [n, 0]) }).report);
    expect(text.split("\n").length).toBeLessThan(80);
    expect(text).toContain("and 80 more");
  });
});

describe("Markdown", () => {
  const tags = (source) => marked.parse(source, { async: false }).match(/<(?!\/?code>)[^>]*>/g);

  it("has the same structure whatever the text", () => {
    expect(tags(markdown.render(awkward.report))).toEqual(tags(markdown.render(runWithText("plain").report)));
  });

  it("reads back as the text that went in", async () => {
    const pieces = [..."\\`*_[]()<>!|~#&@:/.-+=$ a1\n", "www.", "http://", "a@b.co", "&amp;", "<b>", "1. "];
    const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(""));
    const property = fc.property(
      texts.filter((text) => text.trim() !== ""),
      (text) => {
        const page = marked.parse(escapeMarkdown(text), { async: false });
        expect(page.replace(/<\/?code>/g, "").replaceAll("&#96;", "`")).toBe(`<p>${escapeMarkup(oneLine(text))}</p>\n`);
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 500 });
  });

  it("mentions nobody, and keeps an address fit to copy", () => {
    expect(escapeMarkdown("ask @team about ci@acme.example")).toBe("ask `@team` about `ci@acme.example`");
  });
});

describe("JUnit", () => {
  it("counts a failure, and never shows an unverified run as green", () => {
    expect(junit.render(failed.report)).toMatch(/<testsuites [^>]*tests="3" failures="2" errors="0"/);
    expect(junit.render(fleetRun({ busy: [0] }).report)).toMatch(/<testsuites [^>]*failures="0" errors="2"/);
    expect(junit.render({ ...failed.report, checks: [], verdict: "unverified" })).toContain("<error");
    expect(junit.render(fleetRun().report)).not.toMatch(/<(failure|error)/);
  });
});

describe("Prometheus", () => {
  const samples = (report) => prometheus.render(report).match(/^[^#\n].*/gm);

  it("uses base units", () => {
    expect(samples(failed.report)).toContain(
      'llmd_gke_nic_bandwidth_bytes_per_second{target="demo",simulated="true",node="gke-demo-h200-1",rail="3",operation="write"} 28750000000',
    );
  });

  it("reports no figure for what was not measured, and is not ready", () => {
    const lines = samples(fleetRun({ busy: [0] }).report);
    expect(lines).toContain('llmd_gke_ready{target="demo",simulated="true"} 0');
    expect(lines.filter((line) => line.includes("_nic_") && line.includes("h200-0"))).toEqual([]);
  });

  it("writes each series once, on a well-formed line", () => {
    const { report } = awkward;
    const lines = samples({ ...report, culprits: [...report.culprits, ...report.culprits] });
    for (const line of lines) expect(line).toMatch(/^\w+\{(\w+="([^"\\]|\\[\\"n])*",?)+\} [\d.e+-]+$/);
    expect(new Set(lines).size).toBe(lines.length);
  });
});

describe("the commands on the page", () => {
  it("are bounded, and those behind a failure come first", () => {
    const { report, commands } = fleetRun({ nodes: 200, slow: Array.from({ length: 190 }, (_, n) => [n + 10, 0]) });
    const stdout = `start${"x".repeat(200_000)}end`;
    const shown = shownCommands(
      report,
      commands.map((command) => ({ ...command, stdout })),
    );
    expect(shown[0].node).toBe("gke-demo-h200-10");
    expect(shown[0].stdout).toMatch(/^startx+\n.*left out.*\nx+end$/);
    expect(shown.reduce((sum, command) => sum + command.stdout.length, 0)).toBeLessThan(4_000_000);
  });
});

describe("saved reports", () => {
  const dir = mkdtempSync(join(tmpdir(), "llmd-gke-report-"));
  afterAll(() => rmSync(dir, { recursive: true }));

  it("render again as they were first written", () => {
    const run = join(dir, "run");
    writeReportFiles(run, failed.report, failed.commands);
    expect(readdirSync(run)).toHaveLength(Object.keys(FORMATS).length + 1);
    expect(readReport(run)).toEqual(failed.report);
    expect(html.render(readReport(run), readReportCommands(run))).toBe(readFileSync(join(run, html.file), "utf8"));
  });

  it.each([
    ['{"schema": 1, "verd', /cannot be read as JSON/],
    [JSON.stringify({ ...failed.report, schema: 2 }), /reads schema 1 only/],
    [JSON.stringify({ ...failed.report, verdict: "fine" }), /verdict/],
    ["null", /not a report/],
  ])("refuse a broken file (%#)", (text, message) => {
    writeFileSync(join(dir, "broken.json"), text);
    expect(() => readReport(join(dir, "broken.json"))).toThrow(message);
  });

  it("refuse a folder with no report", () => {
    expect(() => readReport(dir)).toThrow(InputError);
  });
});
