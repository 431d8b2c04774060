import type { Command } from "commander";
import { interruptibly } from "../interrupt.js";
import type { Permissions } from "../mcp/run-tools.js";

export function register(program: Command): void {
  program
    .command("mcp")
    .description("serve tools for coding agents over the Model Context Protocol, on standard input and output")
    .option("--allow-up", "let an agent run up, which bills, given the digest of a plan that it was shown")
    .option("--allow-destroy", "the same for destroy; an up that gives up or recreates nodes needs both flags")
    .action(async (permissions: Permissions) => {
      const { serve } = await import("../mcp/server.js");
      await interruptibly((signal) => serve(program.version() ?? "", permissions, signal));
    });
}
