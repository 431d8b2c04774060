import { Scanner } from "./scanner.js";
import { ShellError, type Node, type Redirect, type Simple, type Word } from "./syntax.js";

const LIST_END = /$|\)|;;|(?:then|elif|else|fi|do|done|esac|\})(?![^\s;&|<>()])/y;
const OPENER = /(?:if|while|until|for|case|\{)(?![^\s;&|<>()])|\(/y;

export function parseScript(source: string): Node {
  return new Parser(source).script();
}

class Parser extends Scanner {
  script(): Node {
    const body = this.list();
    this.expect(/$/y, "a command");
    return body;
  }

  protected list(): Node {
    const items: Node[] = [];
    for (this.skipLines(); !this.peek(LIST_END); this.skipLines()) {
      const body = this.andOr();
      items.push(this.take(/&/y) ? { kind: "background", body } : body);
      this.take(/;(?!;)/y);
    }
    return { kind: "list", items };
  }

  private keyword(name: string): boolean {
    this.skipLines();
    return this.take(new RegExp(`${name}(?![^\\s;&|<>()])`, "y")) !== null;
  }

  private expectKeyword(name: string): void {
    if (!this.keyword(name)) throw this.unexpected(`"${name}"`);
  }

  private listUntil(keyword: string): Node {
    const body = this.list();
    this.expectKeyword(keyword);
    return body;
  }

  private andOr(): Node {
    let left = this.pipeline();
    for (let joiner = this.take(/&&|\|\|/y); joiner; joiner = this.take(/&&|\|\|/y)) {
      left = { kind: joiner[0] === "&&" ? "and" : "or", left, right: this.pipeline() };
    }
    return left;
  }

  private pipeline(): Node {
    if (this.keyword("!")) return { kind: "not", body: this.pipeline() };
    const first = this.command();
    const stages = [first];
    while (this.take(/\|(?!\|)/y)) stages.push(this.command());
    return stages.length > 1 ? { kind: "pipeline", stages } : first;
  }

  private command(): Node {
    this.skipLines();
    const name = this.take(/([A-Za-z_]\w*)[ \t]*\(\)/y)?.[1];
    if (name !== undefined) return { kind: "function", name, body: this.command() };
    const opener = this.take(OPENER)?.[0];
    if (opener === undefined) return this.simple();
    const body = this.compound(opener);
    const redirects: Redirect[] = [];
    for (let redirect = this.redirect(); redirect; redirect = this.redirect()) redirects.push(redirect);
    return { kind: "redirected", body, redirects };
  }

  private compound(opener: string): Node {
    if (opener === "{") return this.listUntil("\\}");
    if (opener === "if") return this.conditional();
    if (opener === "for") return this.forLoop();
    if (opener === "case") return this.cases();
    if (opener !== "(") {
      return { kind: "loop", until: opener === "until", condition: this.listUntil("do"), body: this.listUntil("done") };
    }
    const body = this.list();
    this.expect(/\)/y, '")"');
    return { kind: "subshell", body };
  }

  private conditional(): Node {
    const node = { kind: "if", condition: this.listUntil("then"), then: this.list() } as const;
    if (this.keyword("elif")) return { ...node, otherwise: this.conditional() };
    if (this.keyword("else")) return { ...node, otherwise: this.listUntil("fi") };
    this.expectKeyword("fi");
    return node;
  }

  private forLoop(): Node {
    const name = this.expect(/[ \t]*([A-Za-z_]\w*)/y, "a name")[1] ?? "";
    let words: Word[] | undefined;
    if (this.keyword("in")) {
      words = [];
      for (let word = this.word(); word.length > 0; word = this.word()) words.push(word);
    }
    this.take(/;/y);
    this.expectKeyword("do");
    return { kind: "for", name, words, body: this.listUntil("done") };
  }

  private cases(): Node {
    const subject = this.word();
    const arms: { patterns: Word[]; body: Node }[] = [];
    this.expectKeyword("in");
    while (!this.keyword("esac")) {
      this.take(/\(/y);
      const patterns = [this.word()];
      while (this.take(/[ \t]*\|/y)) patterns.push(this.word());
      this.expect(/[ \t]*\)/y, '")"');
      arms.push({ patterns, body: this.list() });
      this.take(/;;/y);
    }
    return { kind: "case", subject, arms };
  }

  private simple(): Simple {
    const node: Simple = { kind: "simple", assignments: [], words: [], redirects: [] };
    const start = this.position;
    for (;;) {
      const redirect = this.redirect();
      if (redirect) {
        node.redirects.push(redirect);
        continue;
      }
      const word = this.word();
      if (word.length === 0) break;
      const assignment = node.words.length === 0 ? asAssignment(word) : undefined;
      if (assignment) node.assignments.push(assignment);
      else node.words.push(word);
    }
    if (this.position === start || this.peek(/\(/y)) throw this.unexpected("a command");
    return node;
  }

  private redirect(): Redirect | undefined {
    this.skipBlanks();
    if (this.peek(/<</y)) throw new ShellError("Syntax error: the simulated shell has no here-documents");
    const match = this.take(/(\d?)(>>|>&|>|<)/y);
    if (!match) return undefined;
    const operator = match[2] as Redirect["operator"];
    const target = this.word();
    if (target.length === 0) throw this.unexpected("a file name");
    return { descriptor: match[1] ? Number(match[1]) : operator === "<" ? 0 : 1, operator, target };
  }
}

export function asAssignment([first, ...rest]: Word): { name: string; value: Word } | undefined {
  if (first?.kind !== "text" || first.quoted) return undefined;
  const [, name, start = ""] = /^([A-Za-z_]\w*)=([^]*)$/.exec(first.text) ?? [];
  return name === undefined ? undefined : { name, value: [{ ...first, text: start }, ...rest] };
}
