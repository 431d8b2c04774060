import type { ProgressEvent } from "../stacks/automation/index.js";
import type { ResourceChange } from "../stacks/review/index.js";
import { printable } from "../validation/report/escape.js";
import { progress } from "./output.js";

const HEARTBEAT_MS = 30_000;

const DONE = { create: "created", update: "updated", replace: "replaced", delete: "deleted" };

/** How the gates mark their progress. */
const PREFIX = "llmd-gke: ";

/** Tells an operation's story in plain lines. Errors and the report are left to the command, which prints them once. */
export class StackProgress {
  private readonly underWay = new Map<string, number>();
  private reporting = false;

  /** Runs `operation`, saying every half minute what it is waiting for. */
  static async during<Result>(
    operation: (onEvent: (event: ProgressEvent) => void) => Promise<Result>,
  ): Promise<Result> {
    const story = new StackProgress();
    const heartbeat = setInterval(() => story.sayWhatIsUnderWay(), HEARTBEAT_MS);
    return operation((event) => story.tell(event)).finally(() => clearInterval(heartbeat));
  }

  private tell(event: ProgressEvent): void {
    if (event.kind === "resource") this.tellStep(event.state, event.change);
    if (event.kind !== "message" || event.severity === "error") return;
    if (event.severity === "warning") progress(`warning: ${printable(event.text)}`);
    else if (!this.reporting || event.text.startsWith(PREFIX)) progress(printable(event.text));
  }

  private tellStep(state: "started" | "done" | "failed", { action, type, name }: ResourceChange): void {
    const resource = `${type.split(":").at(-1)} ${name}`;
    if (state === "started") {
      this.underWay.set(resource, Date.now());
      this.reporting ||= type.endsWith("llmd-gke:Report") && action !== "delete";
      return;
    }
    progress(`${state === "done" ? DONE[action] : `failed to ${action}`} ${resource} (${this.secondsOn(resource)} s)`);
    this.underWay.delete(resource);
  }

  private secondsOn(resource: string): number {
    return Math.round((Date.now() - (this.underWay.get(resource) ?? Date.now())) / 1000);
  }

  private sayWhatIsUnderWay(): void {
    const waits = [...this.underWay.keys()].map((resource) => `${resource} (${this.secondsOn(resource)} s)`);
    progress(`waiting for ${waits.join(", ") || "Pulumi"}`);
  }
}
