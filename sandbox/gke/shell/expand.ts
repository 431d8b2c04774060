import { calculate } from "./arithmetic.js";
import { escapePattern, escapeRegExp, glob, hasWildcard, trimPattern } from "./patterns.js";
import type { Context, Shell } from "./state.js";
import { ShellError, type Part, type Word } from "./syntax.js";

/** A stretch of an expanded word, or null between the arguments of "$@". */
type Piece = { text: string; quoted: boolean; splits: boolean } | null;

/** Every expansion, then splitting and globbing. */
export async function expandWords(shell: Shell, words: Word[], context: Context): Promise<string[]> {
  const results: string[] = [];
  for (const word of words) {
    for (const { text, pattern } of splitFields(shell, await pieces(shell, word, context))) {
      const globs = hasWildcard(pattern) && !shell.options.has("f");
      const paths = globs ? glob(shell.process.container.files, shell.cwd, pattern) : [];
      results.push(...(paths.length > 0 ? paths : [text]));
    }
  }
  return results;
}

export async function expandText(shell: Shell, word: Word, context: Context): Promise<string> {
  return (await pieces(shell, word, context)).map((piece) => piece?.text ?? " ").join("");
}

export async function expandPattern(shell: Shell, word: Word, context: Context): Promise<string> {
  const expanded = await pieces(shell, word, context);
  return expanded.map((piece) => (piece?.quoted ? escapePattern(piece.text) : (piece?.text ?? " "))).join("");
}

/** What separates fields under the shell's IFS. */
export function fieldSeparator(ifs = " \t\n"): RegExp {
  const others = escapeRegExp(ifs.replace(/\s/g, ""));
  const blanks = `[${ifs.replace(/\S/g, "")}]`;
  return new RegExp(`${blanks}*[${others}]${blanks}*|${blanks}+`);
}

function splitFields(shell: Shell, expanded: Piece[]): { text: string; pattern: string }[] {
  const fields = [{ text: "", pattern: "", kept: false }];
  const startField = () => fields.push({ text: "", pattern: "", kept: false });
  for (const piece of expanded) {
    if (piece === null) startField();
    else {
      const stretches = piece.splits ? piece.text.split(fieldSeparator(shell.get("IFS"))) : [piece.text];
      stretches.forEach((text, index) => {
        if (index > 0) startField();
        const field = fields.at(-1)!;
        field.text += text;
        field.pattern += piece.quoted ? escapePattern(text) : text;
        field.kept ||= piece.quoted || text !== "";
      });
    }
  }
  return fields.filter((field) => field.kept);
}

async function pieces(shell: Shell, word: Word, context: Context): Promise<Piece[]> {
  const result: Piece[] = [];
  for (const part of word) {
    if (part.kind === "text") result.push({ text: part.text, quoted: part.quoted, splits: false });
    else if (part.kind === "parameter") result.push(...(await parameter(shell, part, context)));
    else if (part.kind === "command") result.push(expansion(await substitute(shell, part, context), part));
    else {
      const value = calculate(await expandText(shell, part.word, context), (name) => shell.get(name));
      result.push(expansion(String(value), part));
    }
  }
  return result;
}

function expansion(text: string, { quoted }: Part): Piece {
  return { text, quoted, splits: !quoted };
}

async function substitute(shell: Shell, part: Part & { kind: "command" }, context: Context): Promise<string> {
  let output = "";
  const out = (text: string) => void (output += text);
  shell.substitutionStatus = await shell.runSubshell(shell, part.body, { ...context, out });
  return output.replace(/\n+$/, "");
}

async function parameter(shell: Shell, part: Part & { kind: "parameter" }, context: Context): Promise<Piece[]> {
  const { name, operator, word = [] } = part;
  if (name === "@" && !operator) return shell.args.flatMap((arg) => [null, expansion(arg, part)]).slice(1);
  const value = shell.get(name);
  const test = /^:?([-+=?])$/.exec(operator ?? "")?.[1];
  if (test === undefined) {
    if (value === undefined && shell.options.has("u")) throw new ShellError(`${name}: parameter not set`);
    if (operator === undefined) return [expansion(value ?? "", part)];
    if (operator === "length") return [expansion(String(value?.length ?? 0), part)];
    return [expansion(trimPattern(value ?? "", operator, await expandPattern(shell, word, context)), part)];
  }
  const missing = value === undefined || (value === "" && operator?.startsWith(":") === true);
  if (missing === (test === "+")) return [expansion(missing ? "" : (value ?? ""), part)];
  if (test === "?") throw new ShellError(`${name}: ${(await expandText(shell, word, context)) || "parameter not set"}`);
  if (test === "=") {
    shell.set(name, await expandText(shell, word, context));
    return [expansion(shell.get(name) ?? "", part)];
  }
  const alternative = await pieces(shell, word, context);
  return [expansion("", part), ...alternative.map((piece) => piece && { ...piece, splits: !piece.quoted })];
}
