import { Failure, type Process } from "../runtime/process.js";

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\" };

export function unescape(text: string): string {
  return text.replace(
    /\\([0-7]{1,3}|[ntr\\])/g,
    (_, code: string) => ESCAPES[code] ?? String.fromCharCode(parseInt(code, 8)),
  );
}

/** As dash's: it reads escapes, and knows only `-n`. */
export function echo({ args, out }: Process): number {
  const bare = args[0] === "-n";
  out(unescape(args.slice(bare ? 1 : 0).join(" ")) + (bare ? "" : "\n"));
  return 0;
}

export function printf({ args, out }: Process): number {
  const [format, ...values] = args[0] === "--" ? args.slice(1) : args;
  if (format === undefined) throw new Failure("printf: usage: printf format [arg ...]", 2);
  const fill = (_: string, flags: string, width: string, precision: string | undefined, type: string) => {
    if (type === "%") return "%";
    const text = convert(values.shift() ?? "", type, precision);
    return flags.includes("-")
      ? text.padEnd(Number(width))
      : text.padStart(Number(width), flags.includes("0") ? "0" : " ");
  };
  for (let left = Infinity; left === Infinity || (values.length > 0 && values.length < left);) {
    left = values.length;
    out(unescape(format).replace(/%([-0]*)(\d*)(?:\.(\d+))?([%sbdiuxf])/g, fill));
  }
  return 0;
}

function convert(value: string, type: string, precision: string | undefined): string {
  if (type === "s") return value.slice(0, precision === undefined ? undefined : Number(precision));
  if (type === "b") return unescape(value);
  const number = Number(value);
  if (Number.isNaN(number)) throw new Failure(`printf: ${value}: expected numeric value`);
  return type === "f" ? number.toFixed(Number(precision ?? 6)) : Math.trunc(number).toString(type === "x" ? 16 : 10);
}
