import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Option, type Command } from "commander";
import { printResult, type JsonOption } from "../output.js";
import { PACKAGE_ROOT } from "../reference/paths.js";
import { installSkill, SKILL_FOLDERS } from "../skill/install.js";
import { SKILL_TEXT } from "../skill/text.js";

interface Options extends JsonOption {
  target: keyof typeof SKILL_FOLDERS;
  dir: string;
  force?: boolean;
}

function skillFiles(): Record<string, string> {
  const doc = (name: string) => readFileSync(join(PACKAGE_ROOT, "docs", name), "utf8");
  return {
    "SKILL.md": SKILL_TEXT,
    "references/configuration.md": doc("configuration.md"),
    "references/cli.md": doc("cli.md"),
  };
}

export function register(program: Command): void {
  program
    .command("skill")
    .description("install a skill that teaches a coding agent to use llmd-gke")
    .addOption(new Option("--target <agent>", "the agent").choices(Object.keys(SKILL_FOLDERS)).makeOptionMandatory())
    .option("--dir <dir>", "the project to install it in, or your home folder for every project", ".")
    .option("--force", "replace files that differ")
    .action((options: Options) => {
      const folder = join(options.dir, SKILL_FOLDERS[options.target], "llmd-gke");
      const files = installSkill(folder, skillFiles(), options.force ?? false);
      printResult(options, { target: options.target, folder, files }, () => `Installed the skill in ${folder}.`);
    });
}
