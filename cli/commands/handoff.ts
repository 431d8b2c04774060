import { join, relative, resolve } from "node:path";
import type { Command } from "commander";
import { quote } from "shell-quote";
import { loadStackFile } from "../../config/index.js";
import { InputError } from "../../platform/input-error.js";
import {
  HANDOFF_FOLDER,
  handoffFiles,
  handoffFor,
  ROUTER_VALUES_FILE,
  type Handoff,
  type HandoffOptions,
} from "../../stacks/handoff/index.js";
import { printResult, type JsonOption } from "../output.js";
import { writeFiles } from "../write-files.js";

interface Options extends JsonOption, Omit<HandoffOptions, "llmd"> {
  out: string;
  llmD: string;
  force?: boolean;
}

function describe(handoff: Handoff & { files: string[] }, { out, llmD }: Options): string {
  const router = `Add -f ${quote([join(out, ROUTER_VALUES_FILE)])} to the guide's helm command for the router.`;
  return [
    `Wrote ${out}/ for llm-d's ${handoff.guide} guide on ${handoff.machineType}, in namespace ${handoff.namespace}.`,
    `It suits llm-d ${handoff.llmdVersion}, cloned at ${llmD}.`,
    "",
    "Next, in place of the guide's model-server step:",
    `  ${handoff.nextCommand}`,
    ...(handoff.files.includes(ROUTER_VALUES_FILE) ? [router] : []),
    ...(handoff.knownIssues.length > 0 ? ["", "Known issues on this cluster:"] : []),
    ...handoff.knownIssues.map(({ text }) => `  - ${text}`),
  ].join("\n");
}

export function register(program: Command): void {
  program
    .command("handoff")
    .description("write what llm-d's deployment needs on this cluster, as a kustomize component")
    .argument("<file>", "the stack file")
    .option("--out <dir>", "the folder to write", HANDOFF_FOLDER)
    .option("--llm-d <dir>", "your clone of llm-d", "llm-d")
    .option("--pool <name>", "serve on this pool alone")
    .option("--prefill-gpus <count>", "GPUs of a prefill pod, if not the guide's", Number)
    .option("--decode-gpus <count>", "GPUs of a decode or aggregated pod, if not the guide's", Number)
    .option("--force", "overwrite files that you have changed")
    .action((file: string, options: Options) => {
      const { out, llmD, force } = options;
      const config = loadStackFile(file);
      const settings = handoffFor(config, options);
      if (!settings) throw InputError.at("llmd-gke:pools", "The stack has no pool to serve on. Add one.");
      // kustomize takes no absolute path to a folder.
      const files = Object.entries(handoffFiles(config, { ...options, llmd: relative(out, llmD) || "." }));
      writeFiles(Object.fromEntries(files.map(([path, text]) => [join(out, path), text])), { force });
      const nextCommand = `kubectl apply -k ${quote([out])}`;
      const handoff = { ...settings, nextCommand, folder: resolve(out), files: files.map(([path]) => path) };
      printResult(options, handoff, () => describe(handoff, options));
    });
}
