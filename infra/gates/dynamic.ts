import * as pulumi from "@pulumi/pulumi";
import type { DynamicKind } from "./kinds.js";

/**
 * Pulumi stores this object's text in state, and runs the stored copy on refresh and delete. So it captures nothing,
 * must never change, and only calls an entry point that it finds by the package's name.
 */
const LOADER = {
  configure: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("configure", args),
  check: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("check", args),
  diff: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("diff", args),
  create: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("create", args),
  read: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("read", args),
  update: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("update", args),
  delete: async (...args: unknown[]) => (await import("llmd-gke/gate")).call("delete", args),
} as pulumi.dynamic.ResourceProvider;

const STATE_SCHEMA = 1;

/** A dynamic resource of type `pulumi-nodejs:dynamic/llmd-gke:KIND`, whose handler is listed in kinds.ts. */
export class DynamicResource<Result> extends pulumi.dynamic.Resource {
  /** What the handler's `run` gave. */
  declare readonly result: pulumi.Output<Result>;

  constructor(kind: DynamicKind, name: string, inputs: pulumi.Inputs, opts?: pulumi.CustomResourceOptions) {
    super(LOADER, name, { ...inputs, kind, schema: STATE_SCHEMA, result: undefined }, opts, "llmd-gke", kind);
  }
}
