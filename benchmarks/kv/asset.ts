import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Reads a script that runs inside a pod, by its path from the package root. */
export function readAsset(path: string): string {
  const root = dirname(createRequire(import.meta.url).resolve("llmd-gke/package.json"));
  return readFileSync(join(root, path), "utf8");
}
