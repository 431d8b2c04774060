import { ShellError } from "./syntax.js";

type Operation = (a: bigint, b: bigint) => bigint | boolean;

/** Loosest first. */
const LEVELS: Record<string, Operation>[] = [
  { "||": (a, b) => a !== 0n || b !== 0n },
  { "&&": (a, b) => a !== 0n && b !== 0n },
  { "|": (a, b) => a | b },
  { "^": (a, b) => a ^ b },
  { "&": (a, b) => a & b },
  { "==": (a, b) => a === b, "!=": (a, b) => a !== b },
  { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b },
  { "<<": (a, b) => a << b, ">>": (a, b) => a >> b },
  { "+": (a, b) => a + b, "-": (a, b) => a - b },
  { "*": (a, b) => a * b, "/": (a, b) => a / b, "%": (a, b) => a % b },
];

/** The value of what is inside `$(( ))`. */
export function calculate(expression: string, variable: (name: string) => string | undefined): bigint {
  const tokens: string[] = expression.match(/\w+|[<>=!]=|<<|>>|&&|\|\||\S/g) ?? [];
  const bad = (why: string) => new ShellError(`arithmetic expression: ${why}: "${expression}"`);

  function primary(): bigint {
    const token = tokens.shift() ?? "";
    if (token === "-") return -primary();
    if (token === "+") return primary();
    if (token === "!") return BigInt(primary() === 0n);
    if (token === "(") {
      const value = binary(0);
      if (tokens.shift() !== ")") throw bad("expecting ')'");
      return value;
    }
    const digits = /^[A-Za-z_]/.test(token) ? variable(token)?.trim() || "0" : token;
    if (!/^(-?\d+|0x[\da-f]+)$/i.test(digits)) throw bad("expecting primary");
    return BigInt(digits.replace(/^0(?=[0-7]+$)/, "0o"));
  }

  function binary(level: number): bigint {
    const operations = LEVELS[level];
    if (!operations) return primary();
    let value = binary(level + 1);
    for (let operate = operations[tokens[0] ?? ""]; operate; operate = operations[tokens[0] ?? ""]) {
      const divides = /[/%]/.test(tokens.shift() ?? "");
      const right = binary(level + 1);
      if (divides && right === 0n) throw bad("division by zero");
      value = BigInt(operate(value, right));
    }
    return value;
  }

  const value = binary(0);
  if (tokens.length > 0) throw bad("expecting EOF");
  return value;
}
