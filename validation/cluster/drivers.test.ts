import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { readPublishedDrivers } from "./drivers.js";

const makeSlice = (nodeName, version, metadata = { uid: randomUUID(), resourceVersion: "1" }) => ({
  metadata,
  spec: {
    driver: "gpu.nvidia.com",
    nodeName,
    devices: [{ name: "gpu-0", attributes: { driverVersion: { version } } }],
  },
});

/** Reads the drivers before and after `change`, and counts the lists of whole slices. */
async function readAround(slices, change) {
  let whole = 0;
  async function list(_kind, { metadataOnly }) {
    if (metadataOnly) return slices.map(({ metadata }) => ({ metadata }));
    whole++;
    return slices;
  }
  await readPublishedDrivers({ list });
  slices = change(slices);
  return [Object.fromEntries(await readPublishedDrivers({ list })), whole];
}

const edited = ([{ metadata }]) => [makeSlice("a", "2", { ...metadata, resourceVersion: "2" })];

it.each([
  ["nothing changes", (slices) => slices, { a: "1" }, 1],
  ["a slice is edited", edited, { a: "2" }, 2],
  ["a slice is made again", () => [makeSlice("a", "2")], { a: "2" }, 2],
  ["a slice comes", (slices) => [...slices, makeSlice("b", "2")], { a: "1", b: "2" }, 2],
  ["the slices go", () => [], {}, 2],
])("gives the drivers of now when %s", async (_, change, drivers, lists) => {
  expect(await readAround([makeSlice("a", "1")], change)).toEqual([drivers, lists]);
});

it("remembers nothing of slices that have no version", async () => {
  expect(await readAround([makeSlice("a", "1", {})], () => [makeSlice("a", "2", {})])).toEqual([{ a: "2" }, 2]);
});
