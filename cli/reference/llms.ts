import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { commandName, commandSummary, CONVENTIONS, listCommands } from "./commands.js";
import { FIELDS, type Field } from "./fields.js";
import { code, page } from "./markdown.js";
import { JSON_SCHEMA_FILE, PACKAGE_ROOT } from "./paths.js";

const MAX_LISTED_VALUES = 8;

function fieldLine({ key, required, allowed, description }: Field): string {
  const values = allowed && allowed.length <= MAX_LISTED_VALUES ? ` One of ${allowed.join(", ")}.` : "";
  return `- ${code(key)}${required ? " (required)" : ""}: ${description}${values}`;
}

function docLinks(): string[] {
  const folder = join(PACKAGE_ROOT, "docs");
  return readdirSync(folder)
    .filter((file) => file.endsWith(".md"))
    .sort()
    .map((file) => `- [${/^# (.+)/m.exec(readFileSync(join(folder, file), "utf8"))?.[1] ?? file}](docs/${file})`);
}

function exampleLinks(): string[] {
  return readdirSync(join(PACKAGE_ROOT, "stacks"))
    .filter((file) => /^Pulumi\..+\.yaml$/.test(file))
    .sort()
    .map((file) => `- [${file}](stacks/${file})`);
}

/** The llms.txt layout: a title, a summary, free text, then sections of links. */
export function llmsText(program: Command): string {
  const mainFields = FIELDS.filter(({ key, required }) => !/[.[]/.test(key) || (required && !key.includes("[")));
  return page([
    "# llmd-gke",
    `> ${program.description()}.`,
    "Only the verdict `ready` is a pass. A report whose `simulated` is true says nothing about real hardware.",
    "The commands of `llmd-gke`:",
    listCommands(program)
      .map((command) => `- ${code(commandName(command))}: ${commandSummary(command)}`)
      .join("\n"),
    CONVENTIONS,
    "The main keys of a stack file, under `config:`:",
    mainFields.map(fieldLine).join("\n"),
    "## Docs",
    ["- [README](README.md)", ...docLinks(), `- [JSON Schema of a stack file](${JSON_SCHEMA_FILE})`].join("\n"),
    "## Example stack files",
    exampleLinks().join("\n"),
  ]);
}
