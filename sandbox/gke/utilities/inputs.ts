import { absolute, FileError } from "../runtime/files.js";
import { untilKilled, type Process } from "../runtime/process.js";

/** Calls `use` for each path, reporting those that fail as a utility does. Gives 1 if any did. */
export function eachPath(process: Process, paths: string[], use: (full: string, path: string) => void): number {
  let status = 0;
  for (const path of paths) {
    try {
      use(absolute(process.cwd, path), path);
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      process.err(`${process.name}: ${path}: ${error.message}\n`);
      status = 1;
    }
  }
  return status;
}

/** Calls `use` with the text of each file, or of standard input when there is none. */
export async function eachInput(process: Process, paths: string[], use: (text: string, path: string) => void) {
  const fromStdin = paths.length === 0 || paths.includes("-");
  const stdin = fromStdin ? await untilKilled(process.signal, process.stdin.readAll()) : "";
  return eachPath(process, paths.length > 0 ? paths : ["-"], (full, path) =>
    use(path === "-" ? stdin : process.container.files.read(full), path),
  );
}

export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
