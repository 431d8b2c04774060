import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { anchorBackend, projectBackend } from "./backend.js";

it.each([
  ["file://.", "file:///work"],
  ["file://./state?no_tmp_dir=true", "file:///work/state?no_tmp_dir=true"],
  ["file://~", "file://~"],
  ["file:///var/state", "file:///var/state"],
  ["gs://bucket/state", "gs://bucket/state"],
])("keeps the state of %s out of the temporary project", (url, anchored) => {
  expect(anchorBackend(url, "/work")).toBe(anchored);
});

it("uses the backend of the project that the stack file lies in, if that project is ours", () => {
  const dir = mkdtempSync(join(tmpdir(), "backend-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  mkdirSync(join(dir, "stacks"));
  const backendWhenNamed = (name) => {
    writeFileSync(join(dir, "Pulumi.yaml"), `name: ${name}\nbackend:\n  url: file://state\n`);
    return projectBackend(join(dir, "stacks/Pulumi.dev.yaml"));
  };
  expect(backendWhenNamed("llmd-gke")).toBe(`file://${dir}/state`);
  expect(backendWhenNamed("website")).toBeUndefined();
});
