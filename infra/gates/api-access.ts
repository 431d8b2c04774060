import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "./dynamic.js";

/** Proves that the kubeconfig works. GPU pools depend on it, so that nothing bills which could not be checked. */
export class ApiAccess extends DynamicResource<boolean> {
  constructor(name: string, args: { kubeconfig: pulumi.Input<string> }, opts?: pulumi.CustomResourceOptions) {
    super("ApiAccess", name, args, opts);
  }
}
