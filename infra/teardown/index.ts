// Pulumi runs no program during a destroy, and deletes together all that lies equally deep in its dependency graph.
// A watch is a dynamic resource with the same parent and dependencies as its subject, so it is deleted while its
// subject is. It only reads, and speaks when Google will not let the subject go.
import * as pulumi from "@pulumi/pulumi";
import { describeLeftovers, googleSettings, listLeftovers, type Scope } from "../../validation/teardown/index.js";
import type { ClusterRef } from "../cluster/cluster-ref.js";
import { DynamicResource } from "../gates/dynamic.js";
import type { ClusterNetwork } from "../network/cluster-network.js";
import type { AcceleratorPool } from "../pools/accelerator-pool.js";

function scopeOf({ project, region, cluster: { name, location, existing } }: Scope): Scope {
  return { project, region, cluster: { name, location, existing } };
}

/** If the pool's delete outlasts its deadline, fails with what is left, what bills and how to stop that. */
export function watchPool(pool: AcceleratorPool, scope: Scope, cluster: ClusterRef, timeoutSeconds = 1800): void {
  const inputs = { scope: scopeOf(scope), pool: pool.spec.name, timeoutSeconds, after: cluster.resourceName };
  new DynamicResource("PoolWatch", pool.spec.name, inputs, { parent: pool, dependsOn: pool.workloadPolicy });
}

/** If the deleted cluster left something in the VPC, fails with its name and the command that removes it. */
export function watchNetwork(network: ClusterNetwork, scope: Scope): void {
  new DynamicResource(
    "NetworkWatch",
    "network",
    { scope: scopeOf(scope) },
    { parent: network, dependsOn: network.vpc },
  );
}

/** If an update stops before all of these exist, says what does exist and bill. */
export function reportIfUnfinished(resources: pulumi.CustomResource[], scope: Scope): void {
  if (pulumi.runtime.isDryRun()) return;
  const credentials = googleSettings(pulumi.runtime.allConfig());
  pulumi.recover(pulumi.all(resources.map(({ id }) => id)), async () => {
    // The engine has stopped taking log messages by now, but still passes on standard error.
    console.error(describeLeftovers(await listLeftovers(scope, { credentials }), { after: "up" }));
    return [];
  });
}
