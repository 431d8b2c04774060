import { settingsOf } from "../../validation/run/settings.js";
import type { Creation, Scope } from "../../validation/teardown/index.js";
import { differIn, type Handler } from "../gates/handler.js";
import { stackConfig } from "../gates/stack-config.js";

export interface PoolWatchInputs {
  scope: Scope;
  pool: string;
  /** Preflight saw the pool. */
  exists: boolean;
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

export const handler: Handler<PoolWatchInputs, Creation> = {
  // A retry of the pool is watched too.
  changed: (stored, news) =>
    stored.result === "troubled" ||
    (stored.result === "absent" && !news.exists) ||
    differIn<PoolWatchInputs>(stored, news, ["scope", "pool"]),

  // It never throws: the pool's own step does that, if there is cause.
  async run({ scope, pool }) {
    const { access, describeLeftovers, listLeftovers, watchCreation } = await load();
    const creation = await watchCreation(scope, { ...access, ...CREATE, pool });
    if (creation === "fine") return creation;
    const news =
      creation === "absent"
        ? "has not appeared. If its step has failed, here is how things stand"
        : "has not come up whole";
    access.progress(`Pool ${pool} ${news}.
${describeLeftovers(await listLeftovers(scope, access), { after: "up" })}`);
    return creation;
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
