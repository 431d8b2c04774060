import { parseOptions } from "../runtime/options.js";
import { Failure, lines, type Command, type Process } from "../runtime/process.js";
import { expandClasses } from "../shell/patterns.js";
import { eachInput, eachPath, splitLines } from "./inputs.js";
import { unescape } from "./print.js";

function cat(process: Process): Promise<number> {
  return eachInput(process, parseOptions(process, {}).operands, (text) => process.out(text));
}

function headOrTail(process: Process): Promise<number> {
  const args = process.args.map((arg, index) => (index === 0 ? arg.replace(/^-(?=\d+$)/, "-n") : arg));
  const { options, operands } = parseOptions({ ...process, args }, { lines: "-n=", bytes: "-c=" });
  const amount = options.bytes ?? options.lines ?? "10";
  return eachInput(process, operands, (text) => {
    const units = options.bytes === undefined ? text.split(/(?<=\n)/) : [...text];
    const start = amount.startsWith("+") ? Number(amount) - 1 : units.length - Number(amount);
    process.out((process.name === "head" ? units.slice(0, Number(amount)) : units.slice(Math.max(0, start))).join(""));
  });
}

function wc(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { lines: "-l", words: "-w", bytes: "-c" });
  return eachInput(process, operands, (text, path) => {
    const all = { lines: text.split("\n").length - 1, words: text.match(/\S+/g)?.length ?? 0, bytes: text.length };
    const asked = Object.entries(all).filter(([name]) => name in options || Object.keys(options).length === 0);
    process.out(`${[...asked.map(([, count]) => count), ...(path === "-" ? [] : [path])].join(" ")}\n`);
  });
}

function cut(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { delimiter: "-d=", fields: "-f=", characters: "-c=" });
  const list = options.fields ?? options.characters;
  if (list === undefined) throw new Failure("cut: you must specify a list of bytes, characters, or fields");
  const ranges = list.split(",").map((range) => range.split("-"));
  const wanted = (_: string, index: number) =>
    ranges.some(([from, to = from]) => index + 1 >= Number(from) && index < Number(to || Infinity));
  const delimiter = options.fields === undefined ? "" : (options.delimiter ?? "\t");
  const pick = (line: string) =>
    line.includes(delimiter) ? line.split(delimiter).filter(wanted).join(delimiter) : line;
  return eachInput(process, operands, (text) => process.out(lines(splitLines(text).map(pick))));
}

function characterSet(text = ""): string[] {
  const range = (_: string, from: string, to: string) => {
    const length = to.charCodeAt(0) - from.charCodeAt(0) + 1;
    return String.fromCharCode(...Array.from({ length }, (_, offset) => from.charCodeAt(0) + offset));
  };
  return [...unescape(expandClasses(text)).replace(/(.)-(.)/g, range)];
}

function tr(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { remove: "-d", squeeze: "-s" });
  const [from, to] = [characterSet(operands[0]), characterSet(operands[1])];
  const squeezed = "squeeze" in options ? characterSet(operands.at(-1)) : [];
  const translate = (char: string) => ("remove" in options ? "" : (to[from.indexOf(char)] ?? to.at(-1) ?? char));
  return eachInput(process, [], (text) => {
    const chars = [...text].map((char) => (from.includes(char) ? translate(char) : char));
    process.out(chars.filter((char, index) => char !== chars[index - 1] || !squeezed.includes(char)).join(""));
  });
}

async function sort(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { numeric: "-n", version: "-V", reverse: "-r", unique: "-u" });
  const rows: string[] = [];
  const status = await eachInput(process, operands, (text) => rows.push(...splitLines(text)));
  rows.sort();
  if ("numeric" in options) rows.sort((a, b) => (parseFloat(a) || 0) - (parseFloat(b) || 0));
  if ("version" in options) rows.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  if ("reverse" in options) rows.reverse();
  process.out(lines("unique" in options ? [...new Set(rows)] : rows));
  return status;
}

function uniq(process: Process): Promise<number> {
  return eachInput(process, parseOptions(process, {}).operands, (text) =>
    process.out(lines(splitLines(text).filter((row, index, rows) => row !== rows[index - 1]))),
  );
}

function seq({ args, out }: Process): number {
  const numbers = args.map(Number);
  const [first = 1, step = 1] = numbers.slice(0, -1);
  const length = Math.floor(((numbers.at(-1) ?? NaN) - first) / step) + 1;
  if (!(length < 1e7)) throw new Failure("seq: invalid argument");
  out(lines(Array.from({ length }, (_, index) => String(first + index * step))));
  return 0;
}

async function tee(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { append: "-a" });
  let status = 0;
  await eachInput(process, [], (text) => {
    process.out(text);
    status = eachPath(process, operands, (full) => process.container.files.open(full, "append" in options)(text));
  });
  return status;
}

export const TEXT_UTILITIES: Record<string, Command> = {
  cat,
  head: headOrTail,
  tail: headOrTail,
  wc,
  cut,
  tr,
  sort,
  uniq,
  seq,
  tee,
};
