import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { inPackage } from "../../sandbox/package-root.js";
import { Processes } from "../../sandbox/session/processes.js";

export const CLI = inPackage("dist/cli/main.js");

/** A folder that goes when the test ends. */
export function scratchDir(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Processes that end when the test does. */
export function testProcesses(): Processes {
  const processes = new Processes();
  onTestFinished(() => processes.close());
  return processes;
}

/** Runs the CLI outside any sandbox, with a state directory of its own. */
export function runCli(args: string[], { env = {}, cwd = inPackage() } = {}) {
  const options = { cwd, env: { ...process.env, XDG_STATE_HOME: scratchDir(), ...env } };
  return testProcesses().run(process.execPath, [CLI, ...args], options);
}
