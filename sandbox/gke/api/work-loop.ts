import { setTimeout } from "node:timers/promises";

const GATHER_MILLISECONDS = 10;
const RETRY_MILLISECONDS = 200;
const PATIENCE_MILLISECONDS = 120_000;

/** Runs one job at a time, again whenever asked meanwhile, and until it succeeds. */
export class WorkLoop {
  private wanted = false;
  private running = false;
  private stopped = false;
  private lastError: unknown;

  constructor(private readonly job: () => Promise<void>) {}

  request(): void {
    this.wanted = true;
    if (!this.running) void this.drain();
  }

  get idle(): boolean {
    return !this.running;
  }

  /** Resolves once the loop is idle and `alsoIdle` holds. Throws the job's error if that takes too long. */
  async settled(alsoIdle = () => true): Promise<void> {
    const deadline = Date.now() + PATIENCE_MILLISECONDS;
    while (!this.stopped && !(this.idle && alsoIdle())) {
      if (Date.now() > deadline) {
        if (this.lastError === undefined) return;
        throw new Error("The simulated nodes could not be brought in line.", { cause: this.lastError });
      }
      await setTimeout(GATHER_MILLISECONDS);
    }
  }

  stop(): void {
    this.stopped = true;
  }

  private async drain(): Promise<void> {
    this.running = true;
    while (this.wanted && !this.stopped) {
      await setTimeout(this.lastError === undefined ? GATHER_MILLISECONDS : RETRY_MILLISECONDS);
      if (this.stopped) break;
      this.wanted = false;
      try {
        await this.job();
        this.lastError = undefined;
      } catch (error) {
        this.lastError = error;
        this.wanted = true;
      }
    }
    this.running = false;
  }
}
