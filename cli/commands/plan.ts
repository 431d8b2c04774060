import type { Command } from "commander";
import { loadStackFile } from "../../config/index.js";
import { renderBilling } from "../../stacks/billing.js";
import type { Plan, PlannedResource } from "../../stacks/plan.js";
import { printResult, type JsonOption } from "../output.js";

/** The name that it will have in Google Cloud or Kubernetes, where it has one. */
function ownName({ name, inputs }: PlannedResource): string {
  const given = inputs.name ?? (inputs.metadata as { name?: unknown } | undefined)?.name;
  return typeof given === "string" ? given : name;
}

function render({ resources, billing }: Plan): string {
  const width = Math.max(...resources.map(({ type }) => type.length));
  const lines = resources.map((resource) => `  ${resource.type.padEnd(width)}  ${ownName(resource)}`);
  return [
    `The stack file is valid. It makes ${resources.length} resources:`,
    ...lines,
    "",
    renderBilling(billing),
  ].join("\n");
}

export function register(program: Command): void {
  program
    .command("plan")
    .description("check a stack file, and list what it would create and what would bill; needs no credentials")
    .argument("<file>", "a stack file, such as stacks/Pulumi.pd-h200.yaml")
    .action(async (file: string, options: JsonOption) => {
      const config = loadStackFile(file);
      // Pulumi's SDKs load only for a file that is valid.
      const { planStack } = await import("../../stacks/plan.js");
      const plan = await planStack(config);
      printResult(options, plan, () => render(plan));
    });
}
