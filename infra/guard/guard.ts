import type * as pulumi from "@pulumi/pulumi";
import type { StackConfig } from "../../config/index.js";
import { DynamicResource } from "../gates/dynamic.js";
import { footprintOf } from "./footprint.js";
import type { GuardInputs } from "./handler.js";

export interface GuardArgs {
  config: StackConfig;
  /** The namespaces of an existing cluster in which workloads run. */
  workloads?: string[];
}

/**
 * Refuses an update that would lose accelerator nodes, unless they are named as expendable. Whatever depends on it is
 * not touched until it has agreed. Unlike `protect`, it lets a destroy through.
 */
export class Guard extends DynamicResource<null> {
  constructor(name: string, { config, workloads = [] }: GuardArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs: GuardInputs = {
      footprint: footprintOf(config),
      expendable: config.expendable,
      unacknowledged: config.cluster.acknowledgeWorkloads ? [] : workloads,
    };
    super("Guard", name, { ...inputs }, opts);
  }
}
