import { ShellError, type Node, type Part, type Word } from "./syntax.js";

const WORD_END = /[\s;&|<>()]/;

/** Reads a script's characters and words. Its subclass adds the grammar of commands. */
export abstract class Scanner {
  protected position = 0;

  constructor(protected readonly source: string) {}

  /** Reads commands up to the `)` of a `$(`. */
  protected abstract list(): Node;

  /** The pattern must be sticky. */
  protected peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    return pattern.exec(this.source);
  }

  protected take(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    if (match) this.position += match[0].length;
    return match;
  }

  protected expect(pattern: RegExp, wanted: string): RegExpExecArray {
    const match = this.take(pattern);
    if (match) return match;
    throw this.unexpected(wanted);
  }

  protected unexpected(wanted: string): ShellError {
    const found = this.peek(/\S+|\s/y)?.[0];
    return new ShellError(`Syntax error: ${found ? `"${found}"` : "end of file"} unexpected (expecting ${wanted})`);
  }

  protected skipBlanks(): void {
    this.take(/(?:[ \t]|\\\n)*(?:#.*)?/y);
  }

  protected skipLines(): void {
    do this.skipBlanks();
    while (this.take(/\n/y));
  }

  /** Empty where no word starts. */
  protected word(): Word {
    this.skipBlanks();
    return this.parts(WORD_END, false);
  }

  private parts(end: RegExp, quoted: boolean): Word {
    const word: Word = [];
    for (let next = this.source[this.position]; next && !end.test(next); next = this.source[this.position]) {
      for (const part of this.part(next, quoted)) {
        const last = word.at(-1);
        if (part.kind === "text" && last?.kind === "text" && last.quoted === part.quoted) last.text += part.text;
        else word.push(part);
      }
    }
    return word;
  }

  private part(next: string, quoted: boolean): Part[] {
    if (next === "'" && !quoted) return [text(this.expect(/'([^']*)'/y, "a closing quote")[1] ?? "", true)];
    if (next === "`") throw new ShellError("Syntax error: the simulated shell has no backquotes; use $( )");
    this.position += 1;
    if (next === "$") return [this.expansion(quoted)];
    if (next === '"') {
      const inner = this.parts(/"/, true);
      this.expect(/"/y, "a closing quote");
      return inner.length > 0 ? inner : [text("", true)];
    }
    const escaped = next === "\\" ? this.take(quoted ? /[$`"\\\n]/y : /[^]/y)?.[0] : undefined;
    if (escaped === undefined) return [text(next, quoted)];
    return escaped === "\n" ? [] : [text(escaped, true)];
  }

  private expansion(quoted: boolean): Part {
    if (this.take(/\(\(/y)) return { kind: "arithmetic", word: this.arithmetic(), quoted };
    if (this.take(/\(/y)) {
      const body = this.list();
      this.expect(/\)/y, '")"');
      return { kind: "command", body, quoted };
    }
    if (this.take(/\{/y)) return this.braced(quoted);
    const name = this.take(/[A-Za-z_]\w*|[\d@*#?!$]/y)?.[0];
    return name === undefined ? text("$", quoted) : { kind: "parameter", name, quoted };
  }

  private braced(quoted: boolean): Part {
    const length = this.take(/#(\w+)\}/y)?.[1];
    if (length !== undefined) return { kind: "parameter", name: length, operator: "length", quoted };
    const [, name, operator] = this.take(/(\w+|[@*#?!$])(:?[-+=?]|##?|%%?|(?=\}))/y) ?? [];
    if (name === undefined) throw new ShellError("Bad substitution");
    // Outer quotes do not take the meaning out of a pattern.
    const word = this.parts(/\}/, quoted && !/[#%]/.test(operator ?? ""));
    this.expect(/\}/y, '"}"');
    return { kind: "parameter", name, operator: operator || undefined, word, quoted };
  }

  private arithmetic(): Word {
    const word: Word = [];
    for (let depth = 0; ;) {
      word.push(...this.parts(/[()]/, true));
      if (depth === 0 && this.take(/\)\)/y)) return word;
      const bracket = this.expect(/[()]/y, '"))"')[0];
      depth += bracket === "(" ? 1 : -1;
      word.push(text(bracket, true));
    }
  }
}

function text(value: string, quoted: boolean): Part {
  return { kind: "text", text: value, quoted };
}
