import { settingsOf } from "../../validation/run/settings.js";
import type { Scope } from "../../validation/teardown/index.js";
import { differIn, type Handler } from "../gates/handler.js";
import { stackConfig } from "../gates/stack-config.js";

export interface PoolWatchInputs {
  scope: Scope;
  pool: string;
  /** Of the pool's delete. */
  timeoutSeconds: number;
}

/** As long as the pool's own create may take. */
const CREATE = { startSeconds: 12, timeoutSeconds: 90 * 60 };
/** In a destroy the provider may still be starting up. */
const DELETE_START_SECONDS = 45;

async function load() {
  const teardown = await import("../../validation/teardown/index.js");
  const progress = (line: string) => console.log(`llmd-gke: ${line}`);
  return { ...teardown, access: { credentials: teardown.googleSettings(stackConfig), progress } };
}

export const handler: Handler<PoolWatchInputs, { cameUp: boolean }> = {
  changed: (stored, news) => !stored.result.cameUp || differIn<PoolWatchInputs>(stored, news, ["scope", "pool"]),

  // It never throws: the pool's own step does that, if there is cause.
  async run({ scope, pool }) {
    const { access, creationFails, describeLeftovers, listLeftovers } = await load();
    if (!(await creationFails(scope, { ...access, ...CREATE, pool }))) return { cameUp: true };
    access.progress(
      `Pool ${pool} has not come up.\n${describeLeftovers(await listLeftovers(scope, access), { after: "up" })}`,
    );
    return { cameUp: false };
  },

  async obstacle({ scope, pool, ...stored }) {
    const { access, deletionHangs, describeLeftovers, listLeftovers } = await load();
    const { timeoutSeconds } = settingsOf({ timeoutSeconds: stored.timeoutSeconds });
    if (!(await deletionHangs(scope, { ...access, pool, timeoutSeconds, startSeconds: DELETE_START_SECONDS })))
      return undefined;
    const leftovers = describeLeftovers(await listLeftovers(scope, access), { after: "destroy" });
    return `GKE has not finished deleting pool ${pool} after ${timeoutSeconds} s.\n${leftovers}`;
  },
};
