import { join, resolve } from "node:path";
import type { Command } from "commander";
import { loadStackFile } from "../../config/index.js";
import { printResult, type JsonOption } from "../output.js";
import { writeFiles } from "../write-files.js";

interface Options extends JsonOption {
  out: string;
  force?: boolean;
}

function today(): string {
  const now = new Date();
  return String(now.getFullYear() * 10_000 + (now.getMonth() + 1) * 100 + now.getDate());
}

export function register(program: Command): void {
  program
    .command("script")
    .description("write provision-gke-YYYYMMDD.sh: the same cluster as gcloud, kubectl and helm commands")
    .argument("<file>", "the stack file")
    .option("--out <dir>", "the folder to write it in", ".")
    .option("--force", "overwrite a different script of the same day")
    .action(async (file: string, options: Options) => {
      const config = loadStackFile(file);
      const { provisionScript } = await import("../../stacks/script/index.js");
      const path = join(options.out, `provision-gke-${today()}.sh`);
      writeFiles({ [path]: await provisionScript(config) }, { force: options.force, mode: 0o755 });
      printResult(options, { path: resolve(path) }, () => `Wrote ${path}. Read it before you run it: its pools bill.`);
    });
}
