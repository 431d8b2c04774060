/** One mistake in what the user gave us. The message holds the bad value, what is allowed and the fix. */
export interface InputProblem {
  /** A stack key such as `llmd-gke:pools.h200.nodes`, a flag or a file. */
  path: string;
  message: string;
}

/** Bad input, with every mistake at once. The CLI exits 2 on it and prints no stack trace. */
export class InputError extends Error {
  override readonly name = "InputError";

  constructor(readonly errors: InputProblem[]) {
    super(errors.map(({ path, message }) => `${path}: ${message}`).join("\n"));
  }

  static at(path: string, message: string): InputError {
    return new InputError([{ path, message }]);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
