import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { inPackage } from "../sandbox/package-root.js";
import { Processes } from "../sandbox/session/processes.js";
import { succeeded } from "./support/sandbox.js";

const dir = realpathSync(mkdtempSync(join(tmpdir(), "package-")));
const [source, fromTarball, fromGit] = ["source", "from-tarball", "from-git"].map((name) => join(dir, name));
const processes = new Processes();
const env = { ...process.env, XDG_STATE_HOME: join(dir, "state") };
const run = async (cwd, command, ...args) => succeeded(await processes.run(command, args, { cwd, env })).stdout;
const installed = (project) => join(project, "node_modules/llmd-gke");
const cli = (project, ...args) => run(project, join(project, "node_modules/.bin/llmd-gke"), ...args);

/** A repository of the working tree as it is, so that uncommitted work is tested too. */
async function snapshot() {
  const listing = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: inPackage(),
  });
  const files = listing.toString().split("\0");
  for (const file of files.filter((name) => name && existsSync(inPackage(name))))
    cpSync(inPackage(file), join(source, file));
  await run(source, "git", "init", "--quiet");
  await run(source, "git", "add", ".");
  const settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"].flatMap((pair) => [
    "-c",
    pair,
  ]);
  await run(source, "git", ...settings, "commit", "--quiet", "--message", "Snapshot");
}

async function install(project, spec) {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", spec);
}

function contents(root) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name).slice(root.length));
  const own = paths.filter((path) => !path.startsWith("/node_modules/"));
  return Object.fromEntries(own.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

beforeAll(async () => {
  await snapshot();
  symlinkSync(inPackage("node_modules"), join(source, "node_modules"));
  const packing = run(source, "npm", "pack", "--silent").then((name) =>
    install(fromTarball, join(source, name.trim())),
  );
  await Promise.all([packing, install(fromGit, `git+${pathToFileURL(source).href}`)]);
  rmSync(source, { recursive: true });
});

afterAll(async () => {
  await processes.close();
  rmSync(dir, { recursive: true, force: true });
});

describe("installed outside the checkout", () => {
  // So each of the runs below speaks for both.
  it("is the same package from npm pack and from a git URL", () => {
    expect(Object.keys(contents(installed(fromGit)))).toContain("/sandbox/toolchain/go/engine/go.sum");
    expect(contents(installed(fromGit))).toEqual(contents(installed(fromTarball)));
  });

  it("rehearses a stack", async () => {
    const report = JSON.parse(
      await cli(fromGit, "rehearse", join(installed(fromGit), "stacks/Pulumi.pd-h200.yaml"), "--json"),
    );
    expect(report).toMatchObject({ verdict: "ready", coverage: { nics: { measured: 16, total: 16 } } });
  });

  it("takes a program of its components, and an inline program, up and down", async () => {
    cpSync(inPackage("test/consumer"), fromTarball, { recursive: true });
    const output = await cli(fromTarball, "sandbox", "--", "sh", join(fromTarball, "up-and-down.sh"));
    expect(output.trim().split("\n")).toEqual([
      "components: ready true",
      "Cloud resources: 0",
      "inline: ready true",
      "Cloud resources: 0",
    ]);
  });
});
