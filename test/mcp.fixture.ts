import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { PACKAGE_ROOT } from "../cli/reference/paths.js";

/** The official client, talking to `llmd-gke mcp` over stdio. */
export async function connectMcp({ flags = [], env = process.env, cwd = PACKAGE_ROOT } = {}) {
  const client = new Client({ name: "test", version: "1" });
  const args = [join(PACKAGE_ROOT, "dist/cli/main.js"), "mcp", ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd }));

  /** Gives a tool's answer, and throws its error. */
  async function call(name, input = {}) {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 300_000 });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  }

  async function finish({ id }) {
    for (;;) {
      const run = await call("run_status", { id, waitSeconds: 30 });
      if (run.state !== "running" && run.state !== "cancelling") return run;
    }
  }

  return { client, call, finish, run: async (input) => finish(await call("run_start", input)) };
}
