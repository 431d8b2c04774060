import { quote } from "shell-quote";
import { cleanText, isTooLarge } from "./text.js";

/** One command's share of a script's output. */
export interface Section {
  output: string;
  /** Null when the output stops before the command's end. */
  exitCode: number | null;
}

/** Where GKE mounts the driver's tools and libraries. Images need not have them on their paths. */
export const DRIVER_PATHS = `export PATH="$PATH:/usr/local/nvidia/bin"
export LD_LIBRARY_PATH="\${LD_LIBRARY_PATH:-/usr/local/lib}:/usr/local/nvidia/lib64"`;

/** gIB's copy of libibverbs hides the devices from tools that were built against the system's: Debian's or Red Hat's. */
export const SYSTEM_VERBS_FIRST = `export LD_LIBRARY_PATH="/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64:$LD_LIBRARY_PATH"`;

/** `section LABEL SECONDS COMMAND...` runs a command under a deadline, and frames its output and exit code. */
export const SECTION_FUNCTION = `section() {
  label=$1; limit=$2; shift 2
  echo "@@ begin $label"
  timeout -k 5 "$limit" "$@" 2>&1
  code=$?
  printf '\\n@@ end %s %s\\n' "$label" "$code"
  return "$code"
}`;

/**
 * `dial LABEL SECONDS TRIES REFUSAL COMMAND...` is `section` for a client: while the command prints REFUSAL,
 * its server is not listening yet, and it is tried again every half second. (iperf3 exits 0 when refused.)
 */
export const DIAL_FUNCTION = `dial() {
  label=$1; limit=$2; tries=$3; refusal=$4; shift 4
  echo "@@ begin $label"
  while true; do
    output=$(timeout -k 5 "$limit" "$@" 2>&1)
    code=$?
    tries=$((tries - 1))
    if [ "$tries" -le 0 ]; then break; fi
    case $output in *"$refusal"*) sleep 0.5 ;; *) break ;; esac
  done
  printf '%s\\n@@ end %s %s\\n' "$output" "$label" "$code"
  return "$code"
}`;

export function triesWithin(seconds: number): number {
  return Math.ceil(seconds * 2) + 1;
}

/** Quotes only the words that need it, so that a recorded command stays readable. */
export function shellLine(words: (string | number)[]): string {
  return words.map((word) => (/^[\w=:,./+-]+$/.test(String(word)) ? word : quote([String(word)]))).join(" ");
}

/** The words that run a program with these variables added. */
export function envWords(env: Record<string, string> = {}): string[] {
  return ["env", ...Object.entries(env).map(([name, value]) => `${name}=${value}`)];
}

export function exportLines(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => shellLine(["export", `${name}=${value}`]));
}

export function shellCommand(...parts: string[]): string[] {
  return ["sh", "-c", parts.join("\n"), "sh"];
}

/** Runs shell lines all at once, and prints their output one after another, through `filter`. */
export function concurrently(lines: string[], filter = "cat"): string {
  if (lines.length === 0) return "";
  return [
    // A serving pod may have a read-only root.
    `dir=$(mktemp -d 2>/dev/null || mktemp -d /dev/shm/llmd-gke.XXXXXX) || exit 1`,
    ...lines.map((line, index) => `{ ${line}; } > "$dir/${index}" 2>&1 &`),
    "wait",
    [filter, ...lines.map((_, index) => `"$dir/${index}"`)].join(" "),
    `rm -rf "$dir"`,
  ].join("\n");
}

type Sections = ReadonlyMap<string, Readonly<Section>>;

/** Several parsers read one output in turn. */
let latest: { stdout: string; sections: Sections } | undefined;

/** Splits a script's output by label. Oversized output has no sections, so nothing in it can pass. */
export function readSections(stdout: string): Sections {
  if (latest?.stdout !== stdout) latest = { stdout, sections: splitSections(stdout) };
  return latest.sections;
}

function splitSections(stdout: string): Sections {
  const sections = new Map<string, Section>();
  if (isTooLarge(stdout)) return sections;
  for (const part of cleanText(stdout)
    .split(/^@@ begin /m)
    .slice(1)) {
    const [head = "", label = ""] = /^(\S*)\n?/.exec(part) ?? [];
    const end = /^@@ end (\S+) (\d+)\n/m.exec(part);
    sections.set(label, {
      // Half a line can read as something else.
      output: part.slice(head.length, end?.index ?? part.lastIndexOf("\n") + 1),
      exitCode: end?.[1] === label ? Number(end[2]) : null,
    });
  }
  return sections;
}

/** Why a command gave no evidence at all, or undefined when it ran to an end of its own. */
export function whyUnfinished(tool: string, section: Section | undefined): string | undefined {
  if (section === undefined) return `${tool} did not run, or its output was lost`;
  if (section.exitCode === null) return `the output of ${tool} is cut off`;
  if ([124, 137, 143].includes(section.exitCode)) return `${tool} timed out or was killed`;
  if ([126, 127].includes(section.exitCode)) return `${tool} cannot run in this image: ${lastLine(section.output)}`;
  return undefined;
}

export function lastLine(output: string): string {
  return output.trim().split("\n").at(-1)?.trim().slice(0, 300) || "no output";
}
