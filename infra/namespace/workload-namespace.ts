import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "../gates/dynamic.js";

export interface WorkloadNamespaceArgs {
  kubeconfig: pulumi.Input<string>;
  /** The cluster's name. */
  cluster: string;
  name: string;
}

/** The namespace for llm-d. One that is there is used as it is, and one that holds anything is never deleted. */
export class WorkloadNamespace extends DynamicResource<{ name: string }> {
  constructor(name: string, args: WorkloadNamespaceArgs, opts?: pulumi.CustomResourceOptions) {
    super("Namespace", name, { ...args }, opts);
  }
}
