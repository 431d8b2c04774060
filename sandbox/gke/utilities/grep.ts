import { parseOptions } from "../runtime/options.js";
import { Failure, lines, type Process } from "../runtime/process.js";
import { escapeRegExp, expandClasses } from "../shell/patterns.js";
import { eachInput, splitLines } from "./inputs.js";

const OPTIONS = {
  extended: "-E",
  fixed: "-F",
  ignoreCase: "-i",
  invert: "-v",
  quiet: "-q",
  silent: "-s",
  count: "-c",
  only: "-o",
  names: "-l",
  withName: "-H",
  noName: "-h",
  wholeLine: "-x",
  wholeWord: "-w",
  text: "-a",
  pattern: "-e=",
  most: "-m=",
};

type Has = (name: keyof typeof OPTIONS) => boolean;

export async function grep(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, OPTIONS, { code: 2 });
  const has: Has = (name) => name in options;
  const patterns = has("pattern")
    ? given.filter(({ name }) => name === "pattern").map(({ value }) => value)
    : operands.splice(0, 1);
  if (patterns.length === 0) throw new Failure("Usage: grep [OPTION]... PATTERNS [FILE]...", 2);
  const matcher = compile(patterns, has);
  const named = has("withName") || (operands.length > 1 && !has("noName"));
  let found = false;
  const failed = await eachInput(has("silent") ? { ...process, err: () => {} } : process, operands, (text, path) => {
    const matching = splitLines(text).filter((line) => line.search(matcher) >= 0 !== has("invert"));
    const hits = matching.slice(0, Number(options.most ?? Infinity));
    found ||= hits.length > 0;
    if (has("quiet")) return;
    if (has("names")) return process.out(hits.length > 0 ? `${path}\n` : "");
    const rows = has("count")
      ? [String(hits.length)]
      : has("only")
        ? hits.flatMap((hit) => hit.match(matcher) ?? [])
        : hits;
    process.out(lines(named ? rows.map((row) => `${path}:${row}`) : rows));
  });
  if (failed && !(found && has("quiet"))) return 2;
  return found ? 0 : 1;
}

function compile(patterns: string[], has: Has): RegExp {
  // In a basic expression these characters are plain unless escaped, the other way round from JavaScript's.
  const fromBasic = (pattern: string) =>
    pattern.replace(
      /\\([+?(){}|])|([+?(){}|])|\\./g,
      (all, bare?: string, plain?: string) => bare ?? (plain ? `\\${plain}` : all),
    );
  const sources = patterns.map((pattern) =>
    has("fixed") ? escapeRegExp(pattern) : expandClasses(has("extended") ? pattern : fromBasic(pattern)),
  );
  const [before, after] = has("wholeLine") ? ["^", "$"] : has("wholeWord") ? ["(?<!\\w)", "(?!\\w)"] : ["", ""];
  try {
    return new RegExp(`${before}(?:${sources.join("|")})${after}`, has("ignoreCase") ? "gi" : "g");
  } catch {
    throw new Failure("grep: Invalid regular expression", 2);
  }
}
