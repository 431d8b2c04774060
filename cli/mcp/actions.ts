import { isDeepStrictEqual } from "node:util";
import type { StackStatus } from "../../stacks/automation/types.js";
import type { Review } from "../../stacks/review/types.js";
import { EXIT } from "../output.js";
import type { ShownPlan, ShownPlans } from "./plans.js";
import type { Outcome, Run } from "./run.js";

function reviewIn({ result }: Outcome): Review | undefined {
  return result.review as Review | undefined;
}

/** The running nodes that an update would give up or recreate. */
function lossesOfUpdate({ pools }: Review): string[] {
  return pools.flatMap(({ name, nodesLost, action, before }) => {
    if (nodesLost > 0) return `${nodesLost} of pool ${name}'s nodes given up`;
    return action === "roll" && before?.nodes ? `pool ${name}'s nodes recreated` : [];
  });
}

function lossesOfDestroy({ result }: Outcome): string[] {
  const { resources, pools } = result as Partial<StackStatus>;
  return [
    ...(resources ?? []).map(({ type, name }) => `${type} ${name}`),
    ...(pools ?? []).map(({ name, nodes }) => `${nodes} nodes of pool ${name}`),
  ].sort();
}

function withDigest(outcome: Outcome, digest: string): Outcome {
  return { ...outcome, result: { ...outcome.result, digest } };
}

/** Offline, so it cannot know of a loss, and allows none. */
export async function planUp(run: Run, plans: ShownPlans): Promise<Outcome> {
  const outcome = await run.cli("plan");
  return outcome.exitCode === EXIT.done
    ? withDigest(outcome, plans.record("up", run.stack, [], outcome.result))
    : outcome;
}

export async function planDestroy(run: Run, plans: ShownPlans): Promise<Outcome> {
  const outcome = await run.cli("status");
  if (!("resources" in outcome.result)) return outcome;
  return withDigest(outcome, plans.record("destroy", run.stack, lossesOfDestroy(outcome), outcome.result));
}

export async function preview(run: Run, plans: ShownPlans): Promise<Outcome> {
  const outcome = await run.cli("preview");
  const review = reviewIn(outcome);
  if (review?.outcome !== "complete") return outcome;
  return withDigest(outcome, plans.record("up", run.stack, lossesOfUpdate(review), review));
}

export async function up(run: Run, plan: ShownPlan): Promise<Outcome> {
  const previewed = await run.cli("preview");
  const review = reviewIn(previewed);
  if (review?.outcome !== "complete") return { ...previewed, exitCode: previewed.exitCode || EXIT.failed };
  const unseen = lossesOfUpdate(review).filter((loss) => !plan.losses.includes(loss));
  if (unseen.length > 0) {
    throw new Error(
      `Nothing was changed, since the plan did not show this: ${unseen.join("; ")}. Start a preview run, show the user its review, and pass its digest.`,
    );
  }
  return run.cli("up", "--yes");
}

export async function destroy(run: Run, plan: ShownPlan): Promise<Outcome> {
  const status = await run.cli("status");
  if (!("resources" in status.result)) return { ...status, exitCode: status.exitCode || EXIT.failed };
  if (!isDeepStrictEqual(lossesOfDestroy(status), plan.losses)) {
    throw new Error("Nothing was deleted, since the stack has changed since that plan. Call dry_run again.");
  }
  return run.cli("destroy", "--yes");
}
