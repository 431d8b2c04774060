import { posix } from "node:path";
import { seededHex } from "../hardware/noise.js";
import { absolute, FileError, isDirectory, Link } from "../runtime/files.js";
import { parseOptions } from "../runtime/options.js";
import { lines, type Command, type Process } from "../runtime/process.js";
import { eachPath } from "./inputs.js";

const MISSING = "No such file or directory";

function print(process: Process, line: string): number {
  process.out(`${line}\n`);
  return 0;
}

function ls(process: Process): number {
  const { files } = process.container;
  const { options, operands } = parseOptions(process, { onePerLine: "-1", directory: "-d", all: "-A" }, { code: 2 });
  const failed = eachPath(process, operands.length > 0 ? operands : ["."], (full, path) => {
    const entry = files.find(full);
    if (entry === undefined) throw new FileError(MISSING);
    if (!isDirectory(entry) || "directory" in options) return process.out(`${path}\n`);
    const names = files.list(full).filter((name) => "all" in options || !name.startsWith("."));
    process.out(lines(operands.length > 1 ? [`${path}:`, ...names] : names));
  });
  return failed * 2;
}

function readlink(process: Process): number {
  const { options, operands } = parseOptions(process, { follow: "-f", existing: "-e" });
  const { files } = process.container;
  const target = (path: string) => {
    if (process.name === "readlink" && Object.keys(options).length === 0) {
      const entry = files.resolve(path, false)?.entry;
      return entry instanceof Link ? entry.target : undefined;
    }
    // Unless told otherwise, the last part of the path need not exist.
    const parent = "existing" in options ? undefined : files.resolve(posix.dirname(path));
    return files.resolve(path)?.path ?? (parent && posix.join(parent.path, posix.basename(path)));
  };
  const targets = operands.map((path) => target(absolute(process.cwd, path)));
  process.out(lines(targets.filter((path) => path !== undefined)));
  return targets.includes(undefined) ? 1 : 0;
}

function mktemp(process: Process): number {
  const { options, operands } = parseOptions(process, { directory: "-d" });
  const template = operands[0] ?? `${process.env.TMPDIR ?? "/tmp"}/tmp.XXXXXXXXXX`;
  const path = template.replace(/X{3,}$/, (marks) => seededHex(String(process.pid), marks.length));
  return eachPath(process, [path], (full) => {
    process.container.files.put(full, "directory" in options ? {} : "");
    print(process, path);
  });
}

function mkdir(process: Process): number {
  const { files } = process.container;
  const { options, operands } = parseOptions(process, { parents: "-p", mode: "-m=" });
  const make = (path: string) => {
    if (files.find(path) !== undefined) {
      if ("parents" in options && isDirectory(files.find(path))) return;
      throw new FileError("File exists");
    }
    if ("parents" in options) make(posix.dirname(path));
    files.put(path, {});
  };
  return eachPath(process, operands, make);
}

function rm(process: Process): number {
  const { files } = process.container;
  const { options, operands } = parseOptions(process, { recursive: "-r -R", force: "-f" });
  return eachPath(process, operands, (path) => {
    const entry = files.resolve(path, false)?.entry;
    if (isDirectory(entry) && !("recursive" in options)) throw new FileError("Is a directory");
    if (entry !== undefined || !("force" in options)) files.remove(path);
  });
}

function copyOrMove(process: Process): number {
  const { files } = process.container;
  const { operands } = parseOptions(process, { force: "-f" });
  const target = absolute(process.cwd, operands.pop() ?? "");
  return eachPath(process, operands, (path) => {
    files.put(isDirectory(files.find(target)) ? `${target}/${posix.basename(path)}` : target, files.read(path));
    if (process.name === "mv") files.remove(path);
  });
}

/** Files have no modes here, so it only checks that they exist. */
function chmod(process: Process): number {
  return eachPath(process, process.args.slice(1), (path) => {
    if (process.container.files.find(path) === undefined) throw new FileError(MISSING);
  });
}

export const FILE_UTILITIES: Record<string, Command> = {
  ...{ ls, readlink, mktemp, mkdir, rm, chmod },
  realpath: readlink,
  cp: copyOrMove,
  mv: copyOrMove,
  touch: (process) => eachPath(process, process.args, (path) => process.container.files.open(path, true)),
  basename: (process) => print(process, posix.basename(process.args[0] ?? "", process.args[1])),
  dirname: (process) => print(process, posix.dirname(process.args[0] ?? "")),
};
