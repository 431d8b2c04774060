import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ACCESS_TOKEN } from "../control-plane/credentials.js";
import { inPackage } from "../package-root.js";
import { installPlugins, NODE_COMMAND, writeLauncher, writeScript } from "../plugins/install.js";
import type { Toolchain } from "../toolchain/find.js";
import { linkTools } from "../toolchain/install.js";

/** Everything that a sandbox writes is under `root`. */
export type Layout = Record<
  "root" | "project" | "home" | "tmp" | "bin" | "backend" | "pulumiHome" | "kubernetes" | "kubeconfig",
  string
>;

/** Google's provider listens on a Unix socket in there, and a socket's path is limited to about 100 bytes. */
const MAX_TMPDIR_LENGTH = 56;

export function createLayout(): Layout {
  const parent = realpathSync(tmpdir());
  const root = mkdtempSync(join(parent.length <= MAX_TMPDIR_LENGTH ? parent : realpathSync("/tmp"), "llmd-gke-"));
  const folder = (name: string) => {
    mkdirSync(join(root, name), { recursive: true });
    return join(root, name);
  };
  return {
    root,
    project: folder("project"),
    home: folder("home"),
    tmp: folder("tmp"),
    bin: folder("bin"),
    backend: folder("state"),
    pulumiHome: folder("home/.pulumi"),
    kubernetes: folder("kubernetes"),
    kubeconfig: join(folder("home/.kube"), "config"),
  };
}

const EXEC_CREDENTIAL = {
  apiVersion: "client.authentication.k8s.io/v1beta1",
  kind: "ExecCredential",
  status: { token: ACCESS_TOKEN },
};

/** Puts the tools, the CLI and a stand-in for Google's auth plugin on the sandbox's PATH. */
export function installPrograms({ bin, pulumiHome }: Layout, tools: Toolchain): void {
  linkTools(tools, bin);
  installPlugins(pulumiHome, tools);
  writeLauncher(join(bin, "node"), NODE_COMMAND);
  writeLauncher(join(bin, "llmd-gke"), [...NODE_COMMAND, inPackage("dist/cli/main.js")]);
  writeScript(join(bin, "gke-gcloud-auth-plugin"), `echo '${JSON.stringify(EXEC_CREDENTIAL)}'`);
}
