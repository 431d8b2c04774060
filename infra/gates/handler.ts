import { isDeepStrictEqual } from "node:util";

/** What Pulumi sends in a preview for a value that is not known yet. Any field may hold it. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** A resource's outputs: the inputs that it last ran with, and what came of them. */
export type Stored<Inputs, Result> = Inputs & { result: Result };

/** The logic of one kind of dynamic resource. Inputs and results are plain JSON, with no credentials. */
export interface Handler<Inputs, Result> {
  /** Refuses inputs. It runs in previews too, so it makes no calls. `olds` is undefined for a new resource. */
  check?(olds: Inputs | undefined, news: Inputs): { property: string; reason: string }[];
  /** Whether to run again. It makes no calls. Default: when any input differs. */
  changed?(stored: Stored<Inputs, Result>, news: Inputs): boolean;
  /** Create and update. Import heavy modules in here, so that previews do not load them. */
  run(inputs: Inputs, stored: Stored<Inputs, Result> | undefined): Promise<Result>;
  /** Asked before a delete. A text fails it: give one only when Google is refusing the same destroy anyway. */
  obstacle?(stored: Stored<Inputs, Result>): Promise<string | undefined>;
  /** Delete. An error is printed and never stops a destroy. */
  remove?(stored: Stored<Inputs, Result>): Promise<void>;
}

export function differIn<T extends object>(olds: T, news: T, keys: (keyof T)[]): boolean {
  return keys.some((key) => !isDeepStrictEqual(olds[key], news[key]));
}
