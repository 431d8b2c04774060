import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describeExit, isAlive, Processes } from "../session/processes.js";
import { cacheDir, cachedPath, condaMarker, condaPrefix, goModuleDir, isCached } from "./cache.js";
import { TOOLS, TOOL_NAMES, type CondaSource, type GoSource, type ToolName } from "./catalog.js";
import { executablesIn, pathDirs, REHEARSAL_TOOLS, surveyTools, type Toolchain } from "./find.js";

export interface InstallOptions {
  /** Also what only the test suite needs. */
  tests?: boolean;
  /** A folder that gets a link to every tool. */
  link?: string;
  env: NodeJS.ProcessEnv;
  progress: (line: string) => void;
  signal?: AbortSignal;
}

const INSTALLERS = {
  conda: {
    programs: ["micromamba", "mamba", "conda"],
    advice: "install micromamba (https://mamba.readthedocs.io), which fetches them, and run this again",
  },
  go: {
    programs: ["go"],
    advice:
      "install Go (https://go.dev/dl), which builds them, or install Pulumi and run " +
      "`pulumi plugin install resource gcp` and `pulumi plugin install resource kubernetes`",
  },
};

const HEARTBEAT_MS = 30_000;

class Installer {
  private readonly processes = new Processes();
  private readonly cache: string;

  constructor(private readonly options: InstallOptions) {
    this.cache = cacheDir(options.env);
    options.signal?.addEventListener("abort", () => void this.processes.close());
  }

  /** Downloads overlap the Go builds, which take the cores. */
  async installAll(names: ToolName[]): Promise<void> {
    const queues = (["conda", "go"] as const)
      .map((kind) => ({ kind, names: names.filter((name) => TOOLS[name].source.kind === kind) }))
      .filter((queue) => queue.names.length > 0)
      .map(({ kind, names }) => ({ names, program: this.findInstaller(kind, names) }));
    try {
      await Promise.all(
        queues.map(async ({ names, program }) => {
          for (const name of names) await this.install(name, program);
        }),
      );
    } finally {
      await this.processes.close();
    }
  }

  private findInstaller(kind: keyof typeof INSTALLERS, names: ToolName[]): string {
    const { programs, advice } = INSTALLERS[kind];
    const [found] = programs.flatMap((program) => executablesIn(pathDirs(this.options.env), program));
    if (!found) throw new Error(`Tools are missing (${names.join(", ")}): ${advice}.`);
    return found;
  }

  private async install(name: ToolName, program: string): Promise<void> {
    const { source } = TOOLS[name];
    const unlock = await this.lock(source.kind);
    try {
      if (isCached(name, this.cache)) return;
      await (source.kind === "go" ? this.build(name, source, program) : this.fetch(source, program));
    } finally {
      unlock();
    }
  }

  /** Checkouts share the cache, so two set-ups take turns. */
  private async lock(name: string): Promise<() => void> {
    const file = join(this.cache, `${name}.lock`);
    mkdirSync(this.cache, { recursive: true });
    for (let waited = false; ; waited = true) {
      try {
        writeFileSync(file, String(process.pid), { flag: "wx" });
        return () => rmSync(file, { force: true });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
      const holder = Number(readFileSync(file, { encoding: "utf8", flag: "a+" }));
      if (!holder || !isAlive(holder)) rmSync(file, { force: true });
      else if (!waited) this.options.progress(`Waiting for another set-up (process ${holder}, ${file})`);
      await sleep(1000, undefined, { signal: this.options.signal });
    }
  }

  private async fetch(source: CondaSource, program: string): Promise<void> {
    const prefix = condaPrefix(source, this.cache);
    rmSync(prefix, { recursive: true, force: true });
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    await this.step(`Installing ${source.package} ${source.version}`, program, [
      ...args,
      `${source.package}=${source.version}`,
    ]);
    writeFileSync(condaMarker(source, this.cache), "");
  }

  private async build(name: ToolName, source: GoSource, program: string): Promise<void> {
    const target = cachedPath(name, this.cache);
    mkdirSync(dirname(target), { recursive: true });
    const ldflags = source.stamp ? `-s -w -X ${source.stamp}` : "-s -w";
    const flags = ["-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", `-ldflags=${ldflags}`];
    await this.step(
      `Building ${name} (once; up to 10 minutes on two cores)`,
      program,
      ["build", ...flags, "-o", `${target}.partial`, source.package],
      { cwd: goModuleDir(source), env: { ...this.options.env, CGO_ENABLED: "0", GOGC: "400", GOWORK: "off" } },
    );
    renameSync(`${target}.partial`, target);
  }

  private async step(title: string, program: string, args: string[], where?: { cwd: string; env: NodeJS.ProcessEnv }) {
    const { progress, env, signal } = this.options;
    const started = Date.now();
    const elapsed = () => `${Math.round((Date.now() - started) / 1000)} s`;
    progress(title);
    const heartbeat = setInterval(() => progress(`${title}: ${elapsed()} so far`), HEARTBEAT_MS);
    const result = await this.processes.run(program, args, { env, ...where }).finally(() => clearInterval(heartbeat));
    signal?.throwIfAborted();
    if (result.code !== 0) throw new Error(`${title}: ${describeExit(program, result)}`);
    progress(`${title}: done in ${elapsed()}`);
  }
}

export function linkTools({ paths }: Toolchain, dir: string): void {
  mkdirSync(dir, { recursive: true });
  for (const [name, path] of Object.entries(paths)) {
    // The folder may be where the user keeps the program itself.
    if (path === resolve(dir, name)) continue;
    rmSync(join(dir, name), { force: true });
    symlinkSync(path, join(dir, name));
  }
}

/** Installs whatever is neither cached, nor on PATH or in Pulumi's plugin cache at a fit version. */
export async function installTools(options: InstallOptions): Promise<Toolchain> {
  const { env, link, tests } = options;
  const names = tests ? TOOL_NAMES : REHEARSAL_TOOLS;
  // Links from an earlier set-up may lead to versions that are no longer the pinned ones.
  const dirs = pathDirs(env).filter((dir) => !resolve(dir).endsWith("/.tools/bin"));
  const { missing, ...tools } = await surveyTools(names, dirs, env);
  await new Installer(options).installAll(missing);
  for (const name of missing) tools.paths[name] = cachedPath(name, cacheDir(env));
  if (link !== undefined) linkTools(tools, link);
  return tools;
}
