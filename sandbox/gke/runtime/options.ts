import { Failure, type Process } from "./process.js";

/** Each option's spellings, such as `"-d --ib-dev="`. A closing `=` means that it takes a value. */
export type OptionTable<Name extends string> = Record<Name, string>;

export interface Parsed<Name extends string> {
  /** The last value of each option that was given; "" for one that takes none. */
  options: Partial<Record<Name, string>>;
  /** Every option, in order. */
  given: { name: Name; value: string }[];
  operands: string[];
}

export interface OptionRules {
  /** Options end at the first operand, as for a command that runs another. */
  stopAtOperand?: boolean;
  /** What follows getopt's own complaint, and the exit code. */
  usage?: string;
  code?: number;
}

/** Reads a command line as getopt_long does, and fails as it does. */
export function parseOptions<Name extends string>(
  { name: program, args }: Pick<Process, "name" | "args">,
  table: OptionTable<Name>,
  rules: OptionRules = {},
): Parsed<Name> {
  const parsed: Parsed<Name> = { options: {}, given: [], operands: [] };
  const rest = [...args];
  const refuse = (why: string) => new Failure([`${program}: ${why}`, rules.usage ?? []].flat().join("\n"), rules.code);
  for (let arg = rest.shift(); arg !== undefined && arg !== "--"; arg = rest.shift()) {
    if (!/^-./.test(arg)) {
      parsed.operands.push(arg);
      if (rules.stopAtOperand) break;
      continue;
    }
    const long = arg.startsWith("--");
    const [, flag = "", attached] = (long ? /^([^=]*)(?:=([^]*))?$/ : /^(..)([^]+)?$/).exec(arg) ?? [];
    const name = (Object.keys(table) as Name[]).find((key) => table[key].replace(/=$/, "").split(" ").includes(flag));
    if (!name) throw refuse(long ? `unrecognized option '${arg}'` : `invalid option -- '${flag.slice(1)}'`);
    const takesValue = table[name].endsWith("=");
    if (!takesValue && attached !== undefined) {
      if (long) throw refuse(`option '${flag}' doesn't allow an argument`);
      rest.unshift(`-${attached}`);
    }
    const value = takesValue ? (attached ?? rest.shift()) : "";
    if (value === undefined) throw refuse(`option '${flag}' requires an argument`);
    parsed.options[name] = value;
    parsed.given.push({ name, value });
  }
  parsed.operands.push(...rest);
  return parsed;
}

/** `8G`, `64K` or plain digits, in powers of 1024. NaN for anything else. */
export function parseSize(text: string): number {
  const [, digits, unit = ""] = /^(\d+)([KMG]?)$/i.exec(text) ?? [];
  return Number(digits) * 1024 ** ["", "K", "M", "G"].indexOf(unit.toUpperCase());
}
