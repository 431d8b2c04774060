import { parseAllDocuments } from "yaml";
import { cleanText, distinct } from "../text.js";
import { readSlice, type Slice } from "./devices.js";

function documentsOf(text: string): unknown[] {
  try {
    if (/^\s*[{[]/.test(text)) return [JSON.parse(text) as unknown].flat();
    // People abridge with a line of dots, and paste the command along with its output.
    const yaml = text.replace(/^ *(?:\.{3,}|…|(?:\$ )?kubectl .*) *$/gm, "");
    const documents = parseAllDocuments(yaml, { uniqueKeys: false, prettyErrors: false });
    return documents.flatMap((document) => (document.errors.length > 0 ? [] : (document.toJS() as unknown)));
  } catch {
    return [];
  }
}

/** Reads `kubectl get resourceslices` as YAML or JSON: one slice, a List, or several documents. */
export function parseResourceSlices(text: string): Slice[] {
  return documentsOf(cleanText(text))
    .flatMap((document) => (document instanceof Object && "items" in document ? document.items : document))
    .filter((item) => item instanceof Object && (!("kind" in item) || item.kind === "ResourceSlice"))
    .flatMap((item) => readSlice(item) ?? []);
}

export function summarizeResourceSlices(slices: Slice[]) {
  const devices = slices.flatMap((slice) => slice.devices);
  return {
    apiVersion: slices[0]?.apiVersion ?? null,
    slices: slices.length,
    drivers: distinct(slices.flatMap(({ driver }) => driver ?? [])).sort(),
    nodes: distinct(slices.flatMap(({ node }) => node ?? [])).length,
    devices: devices.length,
    gpuDevices: devices.filter(({ kind }) => kind === "gpu").length,
    rdmaDevices: devices.filter(({ kind }) => kind === "rdma").length,
    firstDevice: devices[0]?.name ?? null,
    productName: devices.find(({ productName }) => productName !== null)?.productName ?? null,
    distinctPcieRoots: distinct(devices.flatMap(({ pcieRoot }) => pcieRoot ?? [])).length,
  };
}
