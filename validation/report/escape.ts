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

/** GitHub turns these into mentions, references, links and emoji even when escaped, but not inside a code span. */
const LINKED_BY_GITHUB = /@|#\d|:\/\/|www\.|:[\w+-]+:/i;

function markdownWord(word: string): string {
  if (LINKED_BY_GITHUB.test(word) && /^[\w.+:/@#?=&%~-]+$/.test(word)) return `\`${word}\``;
  return word
    .replace(/[&<>]/g, (character) => ENTITIES[character] ?? character)
    .replace(/[\\*_[\]|~$]/g, "\\$&")
    .replaceAll("`", "&#96;");
}

/** For GitHub's Markdown, in paragraphs, list items and table cells. */
export function escapeMarkdown(text: string): string {
  return oneLine(text)
    .replace(/[\w.+:/@#?=&%~-]+|./gu, markdownWord)
    .replace(/^[#+=-]/, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}
