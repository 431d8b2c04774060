import { settingsOf } from "../../validation/run/settings.js";
import type { Scope } from "../../validation/teardown/index.js";
import { differIn, type Handler } from "../gates/handler.js";
import { stackConfig } from "../gates/stack-config.js";

export interface PoolWatchInputs {
  scope: Scope;
  pool: string;
  timeoutSeconds: number;
}

export const handler: Handler<PoolWatchInputs, null> = {
  changed: (stored, news) => differIn<PoolWatchInputs>(stored, news, ["scope", "pool"]),
  run: () => Promise.resolve(null),
  async obstacle({ scope, pool, ...stored }) {
    const { deletionHangs, describeLeftovers, googleSettings, listLeftovers } =
      await import("../../validation/teardown/index.js");
    const { timeoutSeconds } = settingsOf({ timeoutSeconds: stored.timeoutSeconds });
    const credentials = googleSettings(stackConfig);
    const progress = (line: string) => console.log(`llmd-gke: ${line}`);
    if (!(await deletionHangs(scope, { credentials, pool, timeoutSeconds, progress }))) return undefined;
    const leftovers = describeLeftovers(await listLeftovers(scope, { credentials }), { after: "destroy" });
    return `GKE has not finished deleting pool ${pool} after ${timeoutSeconds} s.\n${leftovers}`;
  },
};
