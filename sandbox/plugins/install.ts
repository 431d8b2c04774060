import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import { inPackage } from "../package-root.js";
import { PLUGIN_MAJORS, type PluginName } from "../toolchain/catalog.js";
import { toolPath, type Toolchain } from "../toolchain/find.js";

/** Each Pulumi command starts several Node processes, and a small first heap makes them spend their start collecting. */
export const NODE_COMMAND = [
  process.execPath,
  "--min-semi-space-size=32",
  "--max-semi-space-size=32",
  "--initial-old-space-size=512",
];

export function writeScript(file: string, body: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

export function writeLauncher(file: string, argv: string[]): void {
  writeScript(file, `exec ${quote(argv)} "$@"`);
}

function ownPlugin(name: string, ...args: string[]): string[] {
  return [...NODE_COMMAND, inPackage("dist/sandbox/plugins", `${name}.js`), ...args];
}

function bridgedGcp(pulumiHome: string, tools: Toolchain): string[] {
  // The bridge takes the provider's name from its file.
  const google = join(pulumiHome, "terraform-provider-google");
  symlinkSync(toolPath(tools, "terraform-provider-google"), google);
  return ownPlugin("gcp", toolPath(tools, "pulumi-resource-terraform-provider"), google);
}

/** Fills a new Pulumi home's plugin cache. An official Pulumi prefers the language host that came with it. */
export function installPlugins(pulumiHome: string, tools: Toolchain): void {
  mkdirSync(pulumiHome, { recursive: true });
  const add = (kind: string, name: string, major: number, argv: string[]) =>
    // Pulumi takes any version that is at least the SDK's, so this one serves every release of it.
    writeLauncher(join(pulumiHome, "plugins", `${kind}-${name}-v${major}.9999.0`, `pulumi-${kind}-${name}`), argv);
  const addProvider = (name: PluginName, argv: string[]) => add("resource", name, PLUGIN_MAJORS[name], argv);

  const { gcp, command } = tools.plugins;
  addProvider("gcp", gcp ? [gcp] : bridgedGcp(pulumiHome, tools));
  addProvider("command", command ? [command] : ownPlugin("command"));
  addProvider("kubernetes", [toolPath(tools, "pulumi-resource-kubernetes")]);
  add("language", "nodejs", 3, ownPlugin("language"));
  const dynamicHost = createRequire(import.meta.url).resolve("@pulumi/pulumi/pulumi-resource-pulumi-nodejs");
  add("resource", "pulumi-nodejs", 3, ["/bin/sh", dynamicHost]);
}
