import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { recognise } from "./recognise.js";
import { explainFailure } from "./signatures.js";

const FOLDER = new URL("../../shared/recordings/", import.meta.url);
const present = existsSync(FOLDER);
if (!present) console.warn("Skipping the recordings of real tools: ../shared/recordings is absent.");

const read = (file) => readFileSync(new URL(file, FOLDER), "utf8");
// Fragments of Node objects are there for reading, and are no tool's output.
const recordings = present ? JSON.parse(read("index.json")).filter(({ kind }) => kind !== "gke-node") : [];

const eachLine = (change) => (text) => text.split("\n").map(change).join("\n");
const DISGUISES = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  colour: eachLine((line) => `\u001b[1;32m${line}\u001b[0m`),
  "Open MPI 4": eachLine((line) => `[1,0]<stdout>:${line}`),
  "Open MPI 5": eachLine((line) => `[prterun-launcher-71@1,12]<stdout>: ${line}`),
  kubectl: eachLine((line) => `[pod/probe-0/main] ${line}`),
  "kubectl with times": eachLine((line) => `[pod/probe-0/main] 2026-01-02T03:04:05.123456789Z [1,0]<stdout>:${line}`),
};

describe.skipIf(!present)("recordings of real tools", () => {
  it.each(recordings)("$file", ({ file, kind, outcome, expect: expected }) => {
    const text = read(file);
    const parsed = recognise(text);
    // The index describes an error in its own words.
    const summary = expected.error ? { ...expected, error: expect.any(String) } : expected;
    expect(parsed).toEqual({ kind, summary });
    for (const [name, disguise] of Object.entries(DISGUISES)) expect(recognise(disguise(text)), name).toEqual(parsed);
    if (outcome === "ok") expect(explainFailure(text)).toEqual([]);
    if (outcome === "failed") expect(explainFailure(text)).not.toEqual([]);
  });
});
