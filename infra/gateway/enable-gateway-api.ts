import * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { quote } from "shell-quote";
import type { ClusterRef } from "../cluster/cluster-ref.js";

export interface EnableGatewayApiArgs {
  cluster: Pick<ClusterRef, "project" | "location" | "name">;
}

/** Turns the Gateway API on in a cluster that the program does not own. Deleting this leaves it on. */
export class EnableGatewayApi extends pulumi.ComponentResource {
  readonly command: command.local.Command;

  constructor(name: string, { cluster }: EnableGatewayApiArgs, opts?: pulumi.ComponentResourceOptions) {
    super("llmd-gke:index:EnableGatewayApi", name, {}, opts);
    const target = quote([cluster.name, "--location", cluster.location, "--project", cluster.project]);
    this.command = new command.local.Command(
      name,
      { create: `gcloud container clusters update ${target} --gateway-api=standard --quiet` },
      { parent: this },
    );
    this.registerOutputs({});
  }
}
