import { stripVTControlCharacters } from "node:util";
import { InputError } from "../platform/input-error.js";

/** No parser reads more than this. A 16-rank NCCL run with its log is under 1 MiB. */
export const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;

/** No tool prints a longer line, and the cut bounds the time that any pattern can take. */
const MAX_LINE_LENGTH = 4096;

/** Open MPI tags every write, so its tag also turns up in the middle of a row. */
const MPI_TAG = /\[[\w@.-]{1,80},\d{1,6}\](?:\[[^\]\n]{1,80}\])?<std(?:out|err|diag)>:/g;

/** `[pod/name/container] ` or `[name] `, but not UCX's `[seconds.micros] `; and kubectl's time stamp. */
const LINE_PREFIXES =
  /^(?:\[(?!\d+\.\d+\])[\w./-]{1,600}\](?: |$)|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)(?: |$)){1,4}/gm;

/** Where a line after the first may have such a prefix. A search for a line's start is several times slower. */
const PREFIXED_LINE = /[\n\u2028\u2029](?:\[[\w./-]{1,600}\]|\d{4}-)/;

/** Each runs only on text with one of its marks, since looking for those is far faster than any pattern. */
const CLEANERS: [marks: string[], remove: (text: string) => string][] = [
  [["\u001B", "\u009B"], stripVTControlCharacters],
  [["\uFEFF"], (text) => text.replace(/^\uFEFF/, "")],
  [["\u00A0"], (text) => text.replaceAll("\u00A0", " ")],
  [["\r"], (text) => text.replace(/\r+\n?/g, "\n")],
  [["<std"], (text) => text.replace(MPI_TAG, "")],
];

/** How a shell, a launcher or the program itself says that it died. Figures before it are no result. */
export const CRASH =
  /((?:Segmentation fault|Bus error|core dumped|Caught signal \d|exited on signal|terminate called (?:after|without)|srun: error: \S+ tasks? \d).{0,300})/i;

export function isTooLarge(text: string): boolean {
  // No UTF-16 unit takes more than three bytes.
  return 3 * text.length > MAX_OUTPUT_BYTES && Buffer.byteLength(text) > MAX_OUTPUT_BYTES;
}

export const TOO_LARGE = `is larger than ${MAX_OUTPUT_BYTES / 1024 / 1024} MiB, the most that is read`;

/** Removes what terminals, mpirun and kubectl add to a tool's output. */
export function cleanText(text: string): string {
  if (isTooLarge(text)) throw InputError.at("output", `${TOO_LARGE}. Keep only the run that matters.`);
  let clean = text;
  for (const [marks, remove] of CLEANERS) if (marks.some((mark) => clean.includes(mark))) clean = remove(clean);
  return /^[[\d]/.test(clean) || PREFIXED_LINE.test(clean) ? clean.replace(LINE_PREFIXES, "") : clean;
}

/** The cleaned lines that hold anything, trimmed. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (const raw of cleanText(text).split("\n")) {
    const line = raw.length > MAX_LINE_LENGTH ? raw.trimStart().slice(0, MAX_LINE_LENGTH).trimEnd() : raw.trim();
    if (line !== "") lines.push(line);
  }
  return lines;
}

export function splitWords(line: string): string[] {
  return line.match(/\S+/g) ?? [];
}

/** Strict, where `Number` and `parseFloat` would make something of a garbled word. */
export function toNumber(word: string | undefined): number | null {
  if (word === undefined || !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(word)) return null;
  return Number.isFinite(Number(word)) ? Number(word) : null;
}

/** The first group of every line that matches. */
export function captures(lines: string[], pattern: RegExp): string[] {
  return lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
}

export function firstCapture(lines: string[], pattern: RegExp): string | null {
  for (const line of lines) {
    const found = pattern.exec(line)?.[1];
    if (found !== undefined) return found;
  }
  return null;
}

export function distinct<T>(values: T[]): T[] {
  return [...new Set(values)];
}

export function findMax(values: number[]): number | null {
  return values.length === 0 ? null : values.reduce((a, b) => Math.max(a, b));
}

export function addUp(values: number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
