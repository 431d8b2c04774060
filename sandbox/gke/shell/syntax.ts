export type Part = { quoted: boolean } & (
  | { kind: "text"; text: string }
  | { kind: "parameter"; name: string; operator?: string; word?: Word }
  | { kind: "command"; body: Node }
  | { kind: "arithmetic"; word: Word }
);

export type Word = Part[];

export interface Redirect {
  descriptor: number;
  operator: ">" | ">>" | "<" | ">&";
  target: Word;
}

export interface Simple {
  kind: "simple";
  assignments: { name: string; value: Word }[];
  words: Word[];
  redirects: Redirect[];
}

export type Node =
  | Simple
  | { kind: "list"; items: Node[] }
  | { kind: "and" | "or"; left: Node; right: Node }
  | { kind: "not" | "background" | "subshell"; body: Node }
  | { kind: "pipeline"; stages: Node[] }
  | { kind: "redirected"; body: Node; redirects: Redirect[] }
  | { kind: "if"; condition: Node; then: Node; otherwise?: Node }
  | { kind: "loop"; until: boolean; condition: Node; body: Node }
  | { kind: "for"; name: string; words?: Word[]; body: Node }
  | { kind: "case"; subject: Word; arms: { patterns: Word[]; body: Node }[] }
  | { kind: "function"; name: string; body: Node };

/** An error that ends the shell, as dash's do, with status 2. */
export class ShellError extends Error {}
