import { createHash } from "node:crypto";
import { InputError } from "../../platform/input-error.js";
import type { Snapshot } from "./run.js";

export type Change = "up" | "destroy";

export interface ShownPlan {
  action: Change;
  stack: Snapshot;
  /** What the plan said would be given up. It is looked up again, and compared, before the change begins. */
  losses: string[];
  shownAt: number;
}

const LIFETIME_MINUTES = 60;

/** The plans that this server has shown. Each allows one run of its action, on the file as it then was. */
export class ShownPlans {
  private readonly plans = new Map<string, ShownPlan>();

  constructor(private readonly now = Date.now) {}

  /** Gives the plan's digest. */
  record(action: Change, stack: Snapshot, losses: string[], shown: object): string {
    const hash = createHash("sha256").update(JSON.stringify([action, stack.path, losses, shown]));
    const digest = `sha256:${hash.update(stack.bytes).digest("hex")}`;
    this.plans.set(digest, { action, stack, losses, shownAt: this.now() });
    return digest;
  }

  find(digest: string | undefined, action: Change, stack: Snapshot): ShownPlan {
    const refuse = (why: string) =>
      InputError.at(
        "digest",
        `${why} Call dry_run with action ${action}, show the user the plan, and pass its digest.`,
      );
    if (digest === undefined) throw refuse(`${action} needs the digest of a plan.`);
    const plan = this.plans.get(digest);
    if (!plan) throw refuse("This server has shown no such plan, or it has been used.");
    if (plan.action !== action) throw refuse(`That plan is for ${plan.action}.`);
    if (plan.stack.path !== stack.path) throw refuse(`That plan is for ${plan.stack.path}.`);
    if (!plan.stack.bytes.equals(stack.bytes)) throw refuse("The file has changed since that plan.");
    if (this.now() - plan.shownAt > LIFETIME_MINUTES * 60_000) {
      throw refuse(`That plan is more than ${LIFETIME_MINUTES} minutes old.`);
    }
    return plan;
  }

  spend(plan: ShownPlan): void {
    for (const [digest, other] of this.plans) if (other === plan) this.plans.delete(digest);
  }
}
