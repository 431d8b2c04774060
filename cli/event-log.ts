import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { EngineEvent } from "@pulumi/pulumi/automation/index.js";

const POLL_MS = 250;

/** Passes on the events that Pulumi writes to `file` while `command` runs. */
export async function followEvents<Result>(
  file: string,
  onEvent: (event: EngineEvent) => void,
  command: () => Promise<Result>,
): Promise<Result> {
  let offset = 0;
  const readNew = () => {
    const log = readFileSync(file);
    const end = log.lastIndexOf("\n") + 1;
    const lines = log.toString("utf8", offset, end).split("\n").filter(Boolean);
    offset = end;
    for (const line of lines) onEvent(JSON.parse(line) as EngineEvent);
  };
  writeFileSync(file, "");
  const poll = setInterval(() => existsSync(file) && readNew(), POLL_MS);
  const result = await command().finally(() => clearInterval(poll));
  readNew();
  return result;
}
