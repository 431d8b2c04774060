import type { Scope } from "../../validation/teardown/index.js";
import type { Handler } from "../gates/handler.js";
import { stackConfig } from "../gates/stack-config.js";

export const handler: Handler<{ scope: Scope }, null> = {
  run: () => Promise.resolve(null),
  async obstacle({ scope }) {
    const { describeLeftovers, googleSettings, listLeftovers, orphansOf } =
      await import("../../validation/teardown/index.js");
    const leftovers = await listLeftovers(scope, { credentials: googleSettings(stackConfig) });
    if (orphansOf(leftovers).length === 0) return undefined;
    return `The cluster is gone, but its VPC is still in use.\n${describeLeftovers(leftovers, { after: "destroy" })}`;
  },
};
