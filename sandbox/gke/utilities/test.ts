import { absolute, isDirectory, Link, Program } from "../runtime/files.js";
import { Failure, type Process } from "../runtime/process.js";

const COMPARISONS: Record<string, (a: string, b: string) => boolean> = {
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "-eq": (a, b) => integer(a) === integer(b),
  "-ne": (a, b) => integer(a) !== integer(b),
  "-lt": (a, b) => integer(a) < integer(b),
  "-le": (a, b) => integer(a) <= integer(b),
  "-gt": (a, b) => integer(a) > integer(b),
  "-ge": (a, b) => integer(a) >= integer(b),
};

function integer(text: string): number {
  if (!/^\s*[-+]?\d+\s*$/.test(text)) throw new Failure(`sh: 1: [: Illegal number: ${text}`, 2);
  return Number(text);
}

export function test(process: Process): number {
  const args = [...process.args];
  if (process.name === "[" && args.pop() !== "]") throw new Failure("sh: 1: [: missing ]", 2);
  return holds(process, args) ? 0 : 1;
}

function holds(process: Process, args: string[]): boolean {
  const [first = "", second = "", third = ""] = args;
  if (args.length <= 1) return first !== "";
  const compare = args.length === 3 && Object.hasOwn(COMPARISONS, second) ? COMPARISONS[second] : undefined;
  if (compare) return compare(first, third);
  const joint = args.includes("-o") ? args.indexOf("-o") : args.indexOf("-a");
  if (joint > 0 && args.length > 2) {
    const sides = [args.slice(0, joint), args.slice(joint + 1)];
    return sides[args[joint] === "-o" ? "some" : "every"]((side) => holds(process, side));
  }
  if (first === "!") return !holds(process, args.slice(1));
  const answer = args.length === 2 ? unary(process, first, second) : undefined;
  if (answer === undefined) throw new Failure(`sh: 1: [: ${first}: unexpected operator`, 2);
  return answer;
}

function unary({ container: { files }, cwd }: Process, operator: string, operand: string): boolean | undefined {
  if (operator === "-n" || operator === "-z") return (operand === "") === (operator === "-z");
  const found = files.resolve(absolute(cwd, operand), operator !== "-L" && operator !== "-h");
  const entry = found?.entry;
  const device = found?.path.startsWith("/dev/") === true && entry === "";
  const answers: Record<string, boolean> = {
    "-e": entry !== undefined,
    "-r": entry !== undefined,
    "-w": entry !== undefined && !/^\/(sys|proc)\//.test(found?.path ?? ""),
    "-s": entry !== undefined && entry !== "",
    "-d": isDirectory(entry),
    "-f": entry !== undefined && !isDirectory(entry) && !device,
    "-c": device,
    "-x": entry instanceof Program || isDirectory(entry) || (typeof entry === "string" && entry.startsWith("#!")),
    "-L": entry instanceof Link,
    "-h": entry instanceof Link,
  };
  return answers[operator];
}
