import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inPackage } from "../sandbox/package-root.js";
import { scratchDir, testProcesses } from "./support/cli.js";
import { openSandbox, succeeded } from "./support/sandbox.js";

const NOT_RUN_HERE = [
  // They need a Google account, or a service that the sandbox does not simulate.
  /^gcloud (components|auth|services|projects|storage|kms) |^pulumi login gs:/,
  // They are what runs the tests.
  /^(make setup|make test|npm test)\b/,
];

const read = (page) => readFileSync(inPackage(page), "utf8");

/** A page's commands, less two parts: `make setup` has run `npm ci`, and the sandbox has no Cloud KMS. */
function commandsIn(page) {
  return [...read(page).matchAll(/```sh\n(.*?)```/gs)]
    .flatMap(([, block]) => block.trim().split("\n"))
    .filter((command) => !NOT_RUN_HERE.some((reason) => reason.test(command)))
    .map((command) => command.replace(/^npm ci && | --secrets-provider \S+| +#.*/, ""));
}

const GETTING_STARTED = commandsIn("docs/getting-started.md");

test("the README's rehearsals end as it says, and its other commands are those of Getting started", async () => {
  const [demo, broken, ...rest] = commandsIn("README.md").filter((command) => !GETTING_STARTED.includes(command));
  expect([demo, rest]).toEqual(["make demo", []]);
  const options = { cwd: inPackage(), env: { ...process.env, XDG_STATE_HOME: scratchDir() } };
  const run = (command) => testProcesses().run("sh", ["-c", command], options);
  expect(succeeded(await run(demo)).stdout).toMatch(/SIMULATED[^]*\bREADY\b[^]*16 of 16/);
  expect(await run(broken)).toMatchObject({ code: 1, stdout: expect.stringMatching(/gke-pd-h200-h200-1\W+rail 3/) });
});

test("Getting started takes a checkout's own Pulumi project from nothing to ready, and back", async () => {
  const box = await openSandbox();
  onTestFinished(() => box.close());
  const [cwd, prefix] = [scratchDir(), scratchDir()];
  cpSync(inPackage(), cwd, {
    recursive: true,
    filter: (path) => !/^(node_modules|\.tools|\.git)$/.test(basename(path)),
  });
  symlinkSync(inPackage("node_modules"), join(cwd, "node_modules"));
  const env = {
    PATH: `${prefix}/bin:${box.env.PATH}`,
    PULUMI_SKIP_CONFIRMATIONS: "true",
    npm_config_prefix: prefix,
    npm_config_ignore_scripts: "true",
    npm_config_offline: "true",
  };
  const printed = new Map();
  for (const command of GETTING_STARTED) {
    printed.set(command, succeeded(await box.run("sh", ["-c", command], { cwd, env })).stdout);
  }
  expect(printed.get("pulumi stack output ready")).toBe("true\n");
  expect(printed.get("kubectl --kubeconfig kubeconfig.yaml get nodes")).toContain("-h200-1");
  expect((await box.status()).resources).toEqual([]);
});

test("every link between the docs leads to a file, and to a heading where it names one", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const pages = ["README.md", ...readdirSync(inPackage("docs")).map((name) => `docs/${name}`)].filter((name) =>
    name.endsWith(".md"),
  );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(inPackage(target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
