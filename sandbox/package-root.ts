import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(createRequire(import.meta.url).resolve("llmd-gke/package.json"));

/** A path in the package, whether it runs from source, from a checkout's build or from node_modules. */
export function inPackage(...parts: string[]): string {
  return join(root, ...parts);
}
