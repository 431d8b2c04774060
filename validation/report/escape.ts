// Controls, line separators, direction overrides, and what XML cannot hold. Tab and line feed are left alone.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** Spells out characters that would drive a terminal or reorder text, so that they are seen and not obeyed. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A tool's output, without its colours. */
export function printableLog(text: string): string {
  // eslint-disable-next-line no-control-regex -- matches ANSI colour codes
  return printable(text.replace(/\u001b\[[\d;]*m/g, ""));
}

/** Text that cannot start a line of its own, and so cannot pose as a verdict or a CI command. */
export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

/** For HTML and XML, in text and in quoted attributes. */
export function escapeMarkup(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

/** For GitHub's Markdown, in paragraphs, list items and table cells. */
export function escapeMarkdown(text: string): string {
  return (
    oneLine(text)
      .replace(/[\\`*_[\]|~$]/g, "\\$&")
      .replace(/[&<>]/g, (character) => ENTITIES[character] ?? character)
      // GitHub finds mentions, references and bare links after unescaping; a word joiner is what breaks them.
      .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)/gi, "$&&#8288;")
      .replace(/^[#+=-]/, "\\$&")
      .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2")
  );
}
