import { createRequire } from "node:module";
import { dirname } from "node:path";

export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("llmd-gke/package.json"));

/** From the package root. */
export const JSON_SCHEMA_FILE = "schema/stack.schema.json";
