export const REDACTED = "[redacted]";

// "Token" alone also names what a model server counts, so plurals and tokenizers are left alone.
const SECRET_NAME = String.raw`(?:token|secret|password|passwd|api[_-]?key|access[_-]key|private[_-]key|secret[_-]key|credentials?)`;

const PATTERNS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g, REDACTED],
  [/\b(?:ya29\.[\w.-]{10,}|hf_\w{20,}|gh[pousr]_\w{20,}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})/g, REDACTED],
  [/\b(Bearer|Basic) [\w.~+/=-]{12,}/g, `$1 ${REDACTED}`],
  [/(:\/\/[^\s:/@"]{1,200}:)[^\s/@"]{1,500}@/g, `$1${REDACTED}@`],
  [new RegExp(String.raw`(${SECRET_NAME}"\s?:\s?")(?:[^"\\]|\\.)+`, "gi"), `$1${REDACTED}`],
  [new RegExp(String.raw`(${SECRET_NAME}=['"]?)[^\s'"\\$\0]+`, "gi"), `$1${REDACTED}`],
];

/** Removes what looks like a credential from text that is about to be saved or shown. */
export function redact(text: string): string {
  return PATTERNS.reduce((clean, [pattern, replacement]) => clean.replace(pattern, replacement), text);
}
