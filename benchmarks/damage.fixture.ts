import * as fc from "fast-check";

export const SEEDED = { seed: 20260101, numRuns: 100 };

/** The text, stopped anywhere before its end. */
export const cutOff = (text) => fc.nat(text.length - 1).map((length) => text.slice(0, length));

/** The text with a few characters at one place replaced, often by digits. */
export const garbled = (text) =>
  fc
    .tuple(
      fc.nat(text.length),
      fc.nat(6),
      fc.oneof(fc.string({ maxLength: 4 }), fc.nat(999).map(String), fc.constant("\n")),
    )
    .map(([at, lost, noise]) => text.slice(0, at) + noise + text.slice(at + lost));
