import { z } from "zod";
import { DRA_DRIVERS } from "../../platform/labels.js";

/** Each attribute is an object with one key, which names its type. */
type Attributes = Record<string, Record<string, unknown> | null | undefined> | null | undefined;

interface Device {
  name: string;
  attributes?: Attributes;
  /** v1beta1 wraps the attributes in this. */
  basic?: { attributes?: Attributes } | null;
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isAbsent = (value: unknown) => value === undefined || value === null;

function hasAttributes(holder: unknown): holder is Record<string, unknown> {
  if (!isObject(holder)) return false;
  const { attributes } = holder;
  return (
    isAbsent(attributes) ||
    (isObject(attributes) && Object.values(attributes).every((one) => isAbsent(one) || isObject(one)))
  );
}

// By hand, since a schema would copy every attribute, and a large fleet's devices are read a dozen times in a run.
const device = z.custom<Device>(
  (value) =>
    hasAttributes(value) && typeof value.name === "string" && (isAbsent(value.basic) || hasAttributes(value.basic)),
);

const slice = z.object({
  apiVersion: z.string().optional(),
  spec: z.object({
    driver: z.string().optional(),
    nodeName: z.string().optional(),
    pool: z
      .object({
        name: z.string().optional(),
        generation: z.number().optional(),
        resourceSliceCount: z.number().optional(),
      })
      .optional(),
    devices: z.array(device.nullable()).nullish(),
  }),
});

export interface SliceDevice {
  name: string;
  driver: string | null;
  /** `rdma` only where `dra.net/rdma` is true: the same slice lists the host's other NICs. */
  kind: "gpu" | "rdma" | "other";
  pcieRoot: string | null;
  pciAddress: string | null;
  productName: string | null;
  uuid: string | null;
  driverVersion: string | null;
  ifName: string | null;
  /** `gpu`, `mig`, `device`, `ipvlan` and so on. */
  type: string | null;
  state: string | null;
  mtu: number | null;
}

export interface Slice {
  apiVersion: string | null;
  driver: string | null;
  node: string | null;
  pool: { name?: string; generation?: number; resourceSliceCount?: number };
  devices: SliceDevice[];
}

type Speller = (key: string) => string[];

/** The names that an attribute may have. One without a domain belongs to the slice's driver. */
function makeSpeller(driver: string | null): Speller {
  const known = new Map<string, string[]>();
  return (key) => known.get(key) ?? known.set(key, [key, `${driver}/${key}`, `${DRA_DRIVERS.nic}/${key}`]).get(key)!;
}

function readDevice({ name, attributes, basic }: Device, driver: string | null, spell: Speller): SliceDevice {
  const values = (basic ? basic.attributes : attributes) ?? {};
  const get = (key: string) => {
    for (const spelling of spell(key)) {
      const typed = values[spelling];
      const value = typed && Object.values(typed)[0];
      if (!isAbsent(value)) return value;
    }
    return undefined;
  };
  const text = (key: string) => {
    const value = get(key);
    return typeof value === "string" ? value : null;
  };
  const [type, mtu] = [text("type"), get("mtu")];
  const isGpu = type === "gpu" || (type === null && /^gpu\./.test(driver ?? ""));
  return {
    name,
    driver,
    kind: isGpu ? "gpu" : get("rdma") === true ? "rdma" : "other",
    pcieRoot: text("resource.kubernetes.io/pcieRoot"),
    pciAddress: text("resource.kubernetes.io/pciBusID") ?? text("pcieBusID") ?? text("pciAddress"),
    productName: text("productName"),
    uuid: text("uuid"),
    driverVersion: text("driverVersion"),
    ifName: text("ifName"),
    type,
    state: text("state"),
    mtu: typeof mtu === "number" ? mtu : null,
  };
}

/** Reads a ResourceSlice of any API version. Undefined when the object is not shaped like one. */
export function readSlice(object: unknown, mostGpus = Infinity): Slice | undefined {
  const { data } = slice.safeParse(object);
  if (data === undefined) return undefined;
  const driver = data.spec.driver ?? null;
  const spell = makeSpeller(driver);
  const devices: SliceDevice[] = [];
  let gpus = 0;
  for (const one of data.spec.devices ?? []) {
    if (one) devices.push(readDevice(one, driver, spell));
    if (one && devices.at(-1)?.kind === "gpu" && ++gpus >= mostGpus) break;
  }
  return {
    apiVersion: data.apiVersion ?? null,
    driver,
    node: data.spec.nodeName ?? null,
    pool: data.spec.pool ?? {},
    devices,
  };
}

/** Drops slices that a newer generation of their pool has replaced. */
function currentSlices(slices: Slice[]): Slice[] {
  const pools = Map.groupBy(slices, ({ driver, pool, node }) => `${driver} ${pool.name ?? node}`);
  return [...pools.values()].flatMap((group) => {
    const newest = group.reduce((most, { pool }) => Math.max(most, pool.generation ?? 0), 0);
    return group.filter(({ pool }) => (pool.generation ?? 0) === newest);
  });
}

/** What each node publishes now, given ResourceSlice objects from the API. A slice is read up to its GPU `mostGpus`. */
export function devicesByNode(objects: unknown[], mostGpus?: number) {
  const slices = currentSlices(objects.flatMap((object) => readSlice(object, mostGpus) ?? []));
  const nodes = new Map<string, { gpus: SliceDevice[]; rdmaNics: SliceDevice[] }>();
  for (const [node, own] of Map.groupBy(slices, (one) => one.node)) {
    const devices = own.flatMap((one) => one.devices);
    const ofKind = (wanted: SliceDevice["kind"]) => devices.filter(({ kind }) => kind === wanted);
    if (node !== null) nodes.set(node, { gpus: ofKind("gpu"), rdmaNics: ofKind("rdma") });
  }
  return nodes;
}
