import type { Command } from "commander";
import type { StackStatus } from "../../stacks/automation/index.js";
import { printResult } from "../output.js";
import { onStack, stackCommand, type StackFlags } from "../stack-command.js";
import { describeContents } from "../stack-text.js";

function describe(status: StackStatus): string {
  const { stack, verdict, lastUpdate } = status;
  return [
    `Stack ${stack}: ${verdict ? `${verdict} when last measured (\`llmd-gke check\` measures again)` : "not measured"}`,
    ...(lastUpdate ? [`Last operation: ${lastUpdate.kind}, ${lastUpdate.result}, at ${lastUpdate.time}`] : []),
    describeContents(status),
  ].join("\n");
}

export function register(program: Command): void {
  stackCommand(program, "status")
    .description("Show the stack's resources, its last verdict and the model servers that run. Measures nothing")
    .action((file: string | undefined, flags: StackFlags) =>
      onStack(file, flags, async (api, options) => {
        const status = await api.status(options);
        printResult(flags, status, () => describe(status));
      }),
    );
}
