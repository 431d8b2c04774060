import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { writeReportFiles } from "../validation/report/files.js";
import { AWKWARD_TEXT, fleetRun, runWithText } from "../validation/report/report.fixture.js";
import { launchBrowser } from "./browser.fixture.js";

const root = mkdtempSync(join(tmpdir(), "llmd-gke-page-"));
let browser;

beforeAll(async () => {
  browser = await launchBrowser();
});

afterAll(async () => {
  await browser?.close();
  rmSync(root, { recursive: true });
});

/** The page's own security policy is bypassed, so that it cannot hide a fault in the escaping. */
async function open({ report, commands }, options = {}) {
  const dir = mkdtempSync(join(root, "run-"));
  writeReportFiles(dir, report, commands);
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, bypassCSP: true, ...options });
  const url = pathToFileURL(join(dir, "report.html")).href;
  const loaded = [];
  await page.route("**", (route) => {
    if (route.request().url() === url) return route.continue();
    loaded.push(route.request().url());
    return route.abort();
  });
  await page.goto(url);
  return { page, dir, loaded };
}

const overflowsSideways = (page) => page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth);

it("puts the verdict and the culprit on the first screen, one click from the raw output", async () => {
  const { page, loaded } = await open(fleetRun({ slow: [[1, 3]] }));
  expect(await page.innerText("body")).toMatch(/^SIMULATED[^]*NOT READY[^]*16 of 16[^]*gke-demo-h200-1, rail 3/);
  const { y, height } = await page.locator("#culprits").boundingBox();
  expect(y + height).toBeLessThan(800);
  expect(await page.locator(".heat .fail").allInnerTexts()).toEqual(["✕ 228"]);
  expect(await page.locator("svg .floor-name").allTextContents()).toEqual([
    "floor 280 GB/s (inferred)",
    "floor 35 GB/s (inferred)",
  ]);

  const output = page.getByText("output of probe 1, rail 3");
  expect(await output.isVisible()).toBe(false);
  await page.click("#culprits a");
  await output.waitFor({ state: "visible" });
  expect(loaded).toEqual([]);
});

it("says first what is missing from an unverified run, on a phone too", async () => {
  const { page } = await open(fleetRun({ busy: [0] }), { viewport: { width: 390, height: 800 } });
  expect(await page.locator("section").first().innerText()).toMatch(/What is missing[^]*Busy, so not loaded/);
  expect(await overflowsSideways(page)).toBe(false);
});

it("shows every NIC of 720 nodes within two screens, with faults told by shape", async () => {
  const run = fleetRun({ nodes: 720, slow: [[402, 6]], busy: [100] });
  const { page, dir, loaded } = await open(run, { forcedColors: "active" });
  expect(await page.locator(".fleet td").count()).toBe(720 * 8);
  expect((await page.locator(".fleet").boundingBox()).height).toBeLessThan(1600);
  expect(await overflowsSideways(page)).toBe(false);
  expect(await page.locator(".fleet td:not(:empty)").allTextContents()).toEqual([..."????????✕"]);
  expect(await page.locator(".fleet .fail").getAttribute("title")).toContain("gke-demo-h200-402, rail 6");
  expect(await page.locator(".heat tbody th").allInnerTexts()).toEqual(["gke-demo-h200-402", "gke-demo-h200-100"]);
  expect(statSync(join(dir, "report.html")).size).toBeLessThan(2_000_000);
  expect(loaded).toEqual([]);
});

it.each([2, 20])("keeps markup in names and logs as text, at %i nodes", async (nodes) => {
  const elements = ({ page }) =>
    page.evaluate(() => [...document.querySelectorAll("*")].map((e) => [e.tagName, ...e.getAttributeNames()].join()));
  const awkward = await open(runWithText(AWKWARD_TEXT, nodes));
  expect(await elements(awkward)).toEqual(await elements(await open(runWithText("a-b", nodes))));
  expect(await awkward.page.locator("pre").last().textContent()).toContain("<script>document.title=1</script>");
  expect(awkward.loaded).toEqual([]);
});

it("writes JUnit that an XML parser reads, with markup as text", async () => {
  const { page, dir } = await open(runWithText(AWKWARD_TEXT));
  const parsed = await page.evaluate(
    (source) => {
      const xml = new DOMParser().parseFromString(source, "application/xml");
      const names = new Set([...xml.querySelectorAll("*")].map((element) => element.tagName));
      return { names: [...names].sort().join(" "), failure: xml.querySelector("failure").textContent };
    },
    readFileSync(join(dir, "junit.xml"), "utf8"),
  );
  expect(parsed.names).toBe("failure properties property system-out testcase testsuite testsuites");
  expect(parsed.failure).toContain("<script>document.title=1</script>]]>-->");
});
