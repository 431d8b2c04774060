import type { Command } from "commander";
import { parseStackConfig, readStackFile } from "../../config/index.js";
import { describeLeftovers, googleSettings, listLeftovers } from "../../validation/teardown/index.js";
import { EXIT, printResult, type JsonOption } from "../output.js";

async function leftovers(file: string, options: JsonOption): Promise<void> {
  const raw = readStackFile(file);
  const found = await listLeftovers(parseStackConfig(raw), { credentials: googleSettings(raw) });
  printResult(options, found, () => describeLeftovers(found, { file }));
  if (found.unread.length > 0 || found.pools.some(({ nodes }) => !nodes)) process.exitCode = EXIT.unverified;
}

export function register(program: Command): void {
  program
    .command("leftovers")
    .description("list what the stack has in Google Cloud now, and what of it bills")
    .argument("<file>", "the stack file")
    .action(leftovers);
}
