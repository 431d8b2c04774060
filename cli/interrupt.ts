import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs work that must clean up after itself. Ctrl-C aborts it, and the exit code is then a shell's for that signal. */
export async function interruptibly(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const abort = (signal: NodeJS.Signals) => {
    received ??= signal;
    controller.abort(signal);
  };
  for (const signal of SIGNALS) process.on(signal, abort);
  try {
    await work(controller.signal);
  } catch (error) {
    if (!received) throw error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, abort);
  }
  if (received) process.exitCode = 128 + constants.signals[received];
}
