import { alreadyExists, notFound } from "../http/api-error.js";
import type { Json } from "../json.js";
import { computeLink } from "../locations.js";

export interface ComputeResource extends Json {
  name: string;
  network?: string;
  subnetwork?: string;
  networkProfile?: string;
  mtu?: number;
  ipCidrRange?: string;
  secondaryIpRanges?: { rangeName: string; ipCidrRange: string }[];
  purpose?: string;
  role?: string;
}

/** Who made a resource: a client, GKE for its own use, or the world before the sandbox began. */
export type Origin = "client" | "gke" | "world";

export interface Entry {
  path: string;
  collection: string;
  origin: Origin;
  resource: ComputeResource;
}

/** Compute's resources, by their `projects/…` path. */
export class ComputeStore {
  private readonly entries = new Map<string, Entry>();
  private nextId = 1_000_000;

  all(collection?: string): Entry[] {
    return [...this.entries.values()].filter((entry) => collection === undefined || entry.collection === collection);
  }

  find(path: string): ComputeResource | undefined {
    return this.entries.get(path)?.resource;
  }

  get(path: string): ComputeResource {
    const resource = this.find(path);
    if (!resource) throw notFound(`The resource '${path}' was not found`);
    return resource;
  }

  requireAbsent(path: string): void {
    if (this.entries.has(path)) throw alreadyExists(`The resource '${path}' already exists`);
  }

  add(path: string, fields: Json, origin: Origin): ComputeResource {
    this.requireAbsent(path);
    const segments = path.split("/");
    const [collection = "", name = ""] = segments.slice(-2);
    const scope = computeLink(segments.slice(0, 4).join("/"));
    const resource = {
      ...fields,
      ...(segments[2] === "regions" && { region: scope }),
      ...(segments[2] === "zones" && { zone: scope }),
      name,
      id: String(this.nextId++),
      creationTimestamp: new Date().toISOString(),
      selfLink: computeLink(path),
    };
    this.entries.set(path, { path, collection, origin, resource });
    return resource;
  }

  delete(path: string): void {
    this.entries.delete(path);
  }
}
