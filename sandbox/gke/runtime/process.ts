import { setMaxListeners } from "node:events";
import type { Container } from "./container.js";
import type { Input } from "./pipe.js";

export type Output = (text: string) => void;

export interface Streams {
  stdin: Input;
  out: Output;
  err: Output;
}

/** What a process inherits from the one that starts it. */
export interface Parent extends Streams {
  container: Container;
  env: Record<string, string>;
  cwd: string;
  /** Aborted, with a `Killed`, when the process is to end. */
  signal: AbortSignal;
  /** Real seconds for each second that a script sleeps or times out on. */
  timeScale: number;
  /** What a program that the image does not hold does in place of failing. */
  missingProgram?: Command;
}

export interface Process extends Parent {
  /** The program's base name. */
  name: string;
  args: string[];
  pid: number;
}

/** A simulated program. It gives its exit code, or throws a `Failure`. */
export type Command = (process: Process) => number | Promise<number>;

/** Ends a program with a message on its standard error. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly code = 1,
  ) {
    super(message);
  }
}

export const SIGKILL = 9;
export const SIGTERM = 15;

export class Killed extends Error {
  constructor(readonly signalNumber: number) {
    super(`Killed by signal ${signalNumber}`);
  }
}

/** Waits for `work`, but throws `Killed` as soon as the signal is aborted. */
export function untilKilled<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const killed = () => reject(signal.reason instanceof Killed ? signal.reason : new Killed(SIGKILL));
    if (signal.aborted) killed();
    signal.addEventListener("abort", killed, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", killed));
  });
}

export function forever(process: Parent): Promise<never> {
  return untilKilled(process.signal, new Promise<never>(() => {}));
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function pause(process: Parent, milliseconds: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, Math.min(milliseconds, LONGEST_TIMER_MS))));
  try {
    await untilKilled(process.signal, elapsed);
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for as long as a script asked, on its own clock. */
export function sleepSeconds(process: Parent, seconds: number): Promise<void> {
  return pause(process, seconds * 1000 * process.timeScale);
}

/** Runs `work` under a controller of its own, which is also aborted when `parent` is. */
export async function underSignal<T>(parent: AbortSignal, work: (own: AbortController) => Promise<T>): Promise<T> {
  const own = newController();
  const forward = () => own.abort(parent.reason);
  if (parent.aborted) forward();
  parent.addEventListener("abort", forward, { once: true });
  try {
    return await work(own);
  } finally {
    parent.removeEventListener("abort", forward);
  }
}

export function lines(rows: string[]): string {
  return rows.map((row) => `${row}\n`).join("");
}

/** Any number of child processes may listen to it. */
export function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
