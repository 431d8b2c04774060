import { deflateSync } from "node:zlib";
import type { z } from "zod";
import { readAsset } from "./asset.js";

// The script travels in the command, since the image is not ours and may be read-only. It is compressed because the
// API server takes a command in the URL.
const LOADER = "import base64,sys,zlib;exec(zlib.decompress(base64.urlsafe_b64decode(sys.argv.pop(1)+'==')))";

/** Runs a file of python/ in a pod. */
export function pythonCommand(
  file: string,
  flags: Record<string, string | number>,
  env: Record<string, string>,
): string[] {
  return [
    "env",
    ...Object.entries(env).map(([name, value]) => `${name}=${value}`),
    ...["python3", "-c", LOADER, deflateSync(readAsset(`python/${file}`)).toString("base64url")],
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
  ];
}

/** The scripts print `TAG {json}` lines among the libraries' own output. */
export function eventsIn<T>(output: string, tag: string, schema: z.ZodType<T>): T[] {
  return [...output.matchAll(new RegExp(`^${tag} (\\{.*\\})`, "gm"))].flatMap(([, json = ""]) => {
    try {
      return [schema.parse(JSON.parse(json))];
    } catch {
      return []; // A cut-off line. What it would have proved stays unproved.
    }
  });
}
