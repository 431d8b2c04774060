import { setTimeout as sleep } from "node:timers/promises";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 10_000;

/** Asks until the answer is true or the time is up, less and less often. Returns the last answer. */
export async function pollUntil(seconds: number, isDone: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = FIRST_PAUSE_MS; !(await isDone()); pause = Math.min(pause * 1.25, LONGEST_PAUSE_MS)) {
    if (Date.now() >= deadline) return false;
    await sleep(Math.min(pause, deadline - Date.now()));
  }
  return true;
}
