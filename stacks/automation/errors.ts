import type { Check, Report } from "../../validation/report/types.js";
import type { Leftovers } from "../../validation/teardown/index.js";
import type { Review } from "../review/index.js";

/** Every failure of the Automation API, but for bad input, which is an `InputError`. */
export abstract class AutomationError extends Error {
  /** After a failed preview: as much as it reached. */
  review?: Review;
}

/** Preflight stopped the run before it changed anything. */
export class PreflightError extends AutomationError {
  override readonly name = "PreflightError";

  constructor(readonly checks: Check[]) {
    const failed = checks.flatMap(({ findings }) => findings).filter(({ status }) => status === "fail");
    const lines = failed.map(({ message, fix }) => [message, fix].filter(Boolean).join(" "));
    super(["Preflight failed, and nothing was changed.", ...lines].join("\n"));
  }
}

/** A gate failed, or could not measure. The cluster is standing, and bills. */
export class GateError extends AutomationError {
  override readonly name = "GateError";

  constructor(readonly report: Report) {
    super(`The cluster is ${report.verdict}. It is still standing, and bills. The evidence is in ${report.evidence}.`);
  }
}

/** The guard refused a change that would lose GPU nodes. */
export class RefusedError extends AutomationError {
  override readonly name = "RefusedError";

  constructor(readonly refusals: string[]) {
    super(refusals.join("\n"));
  }
}

export class CancelledError extends AutomationError {
  override readonly name = "CancelledError";

  constructor() {
    super("Cancelled. What was already made is in the stack's state: run `up` to go on, or `destroy`.");
  }
}

/** Pulumi or a provider failed. `diagnostics` holds its errors. */
export class EngineError extends AutomationError {
  override readonly name = "EngineError";

  /** After a failed `up` or `destroy`: what exists in Google Cloud, what of it bills, and what to do. */
  leftovers?: Leftovers;

  constructor(
    readonly diagnostics: string[],
    options?: ErrorOptions,
  ) {
    super(diagnostics.join("\n"), options);
  }
}
