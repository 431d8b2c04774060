import { absolute, type FileSystem } from "../runtime/files.js";

const CLASSES: Record<string, string> = {
  alpha: "A-Za-z",
  digit: "0-9",
  alnum: "A-Za-z0-9",
  upper: "A-Z",
  lower: "a-z",
  xdigit: "0-9A-Fa-f",
  space: " \\t\\n\\r",
  blank: " \\t",
};

export function expandClasses(text: string): string {
  return text.replace(/\[:(\w+):\]/g, (whole, name: string) => CLASSES[name] ?? whole);
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Makes text match only itself in a shell pattern. */
export function escapePattern(text: string): string {
  return text.replace(/[\\*?[\]]/g, "\\$&");
}

export function patternToRegExp(pattern: string): RegExp {
  const source = expandClasses(pattern).replace(/\\[^]|\[[^\]]+\]|[^]/g, (token) => {
    if (token === "*") return "[^]*";
    if (token === "?") return "[^]";
    if (token.length > 2) return token.replace(/^\[!/, "[^");
    return escapeRegExp(token.slice(-1));
  });
  return new RegExp(`^${source}$`);
}

export function hasWildcard(pattern: string): boolean {
  return /[*?]|\[.+\]/.test(pattern.replace(/\\[^]/g, "_"));
}

/** The paths that match, in order. */
export function glob(files: FileSystem, cwd: string, pattern: string): string[] {
  let paths = [""];
  for (const [depth, segment] of pattern.split("/").entries()) {
    const prefixes = paths.map((path) => (depth === 0 ? "" : `${path}/`));
    if (!hasWildcard(segment)) {
      paths = prefixes.map((prefix) => prefix + segment.replace(/\\([^])/g, "$1"));
      continue;
    }
    const matcher = patternToRegExp(segment);
    const wanted = (name: string) => matcher.test(name) && (segment.startsWith(".") || !name.startsWith("."));
    paths = prefixes.flatMap((prefix) =>
      files
        .list(absolute(cwd, prefix || "."))
        .filter(wanted)
        .map((name) => prefix + name),
    );
  }
  return paths.filter((path) => files.resolve(absolute(cwd, path), false));
}

/** `${value#pattern}` and its three relatives. */
export function trimPattern(value: string, operator: string, pattern: string): string {
  const matcher = patternToRegExp(pattern);
  const lengths = Array.from({ length: value.length + 1 }, (_, length) => length);
  for (const length of operator.length === 2 ? lengths.reverse() : lengths) {
    const cut = operator.startsWith("#") ? length : value.length - length;
    const [head, tail] = [value.slice(0, cut), value.slice(cut)];
    if (operator.startsWith("#") && matcher.test(head)) return tail;
    if (operator.startsWith("%") && matcher.test(tail)) return head;
  }
  return value;
}
