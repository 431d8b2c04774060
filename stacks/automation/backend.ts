import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { valueAt } from "../../config/shape.js";
import { PROJECT_NAME } from "./project.js";

/** Pulumi runs in a temporary folder, where state at a relative path would be lost with it. */
export function anchorBackend(url: string, base: string): string {
  const [, path, query = ""] = /^file:\/\/(?![/~])([^?]*)(\?.*)?$/.exec(url) ?? [];
  return path === undefined ? url : `file://${resolve(base, path)}${query}`;
}

/** The backend named by the llmd-gke project that the stack file lies in, so that both find the same state. */
export function projectBackend(file: string): string | undefined {
  for (let dir = dirname(resolve(file)); ; dir = dirname(dir)) {
    const projectFile = join(dir, "Pulumi.yaml");
    if (existsSync(projectFile)) {
      const project: unknown = parse(readFileSync(projectFile, "utf8"));
      const url = valueAt(project, ["backend", "url"]);
      return valueAt(project, ["name"]) === PROJECT_NAME && typeof url === "string"
        ? anchorBackend(url, dir)
        : undefined;
    }
    if (dir === dirname(dir)) return undefined;
  }
}

/** Files that the environment names, for the same reason. */
export function anchorFiles(env: NodeJS.ProcessEnv): Record<string, string> {
  const names = ["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CREDENTIALS", "PULUMI_CONFIG_PASSPHRASE_FILE"];
  return Object.fromEntries(
    names.flatMap((name) => (env[name] && existsSync(env[name]) ? [[name, resolve(env[name])]] : [])),
  );
}
