import { setTimeout as sleep } from "node:timers/promises";
import type { Handler } from "../handler.js";

export interface VerdictInputs {
  /** Why the update must fail. Empty when it may succeed. */
  failure: string;
}

/** A failed step ends the update, so the stack's outputs need this head start to be recorded with `ready` false. */
const OUTPUTS_HEAD_START_MS = 2000;

/** The last resource of a stack, and the only one that throws. */
export const handler: Handler<VerdictInputs, boolean> = {
  async run({ failure }) {
    if (failure === "") return true;
    await sleep(OUTPUTS_HEAD_START_MS);
    throw new Error(failure);
  },
};
