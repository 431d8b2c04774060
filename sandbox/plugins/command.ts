// pulumi-resource-command, for `local.Command` only.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import { main, type Provider } from "@pulumi/pulumi/provider/index.js";
import { isRpcSecret, unwrapRpcSecret } from "@pulumi/pulumi/runtime/rpc.js";

interface Command {
  create?: string;
  update?: string;
  delete?: string;
  dir?: string;
  environment?: Record<string, string>;
  interpreter?: string[];
  stdin?: string;
  triggers?: unknown[];
  logging?: string;
  addPreviousOutputInEnv?: boolean;
  stdout?: string;
  stderr?: string;
}

const INPUTS = ["create", "update", "delete", "dir", "environment", "interpreter", "stdin", "triggers"] as const;

/** A secret arrives as an object that wraps its value. */
function reveal<Value>(value: Value): Value {
  const unwrap = (_key: string, part: unknown) => (isRpcSecret(part) ? (unwrapRpcSecret(part) as unknown) : part);
  return JSON.parse(JSON.stringify(value), unwrap) as Value;
}

function execute(script: string | undefined, command: Command, previous?: Command): Promise<Command> {
  if (script === undefined) return Promise.resolve({ stdout: "", stderr: "", ...command });
  const { interpreter = ["/bin/sh", "-c"], dir, environment, stdin } = reveal(command);
  const [shell = "", ...args] = interpreter;
  const earlier = previous &&
    command.addPreviousOutputInEnv !== false && {
      PULUMI_COMMAND_STDOUT: previous.stdout,
      PULUMI_COMMAND_STDERR: previous.stderr,
    };
  const options = { cwd: dir, env: { ...process.env, ...environment, ...earlier } };
  return new Promise((resolve, reject) => {
    const child = execFile(shell, [...args, reveal(script)], options, (error, stdout, stderr) => {
      if (error) reject(new Error(`exit status ${error.code}: running ${JSON.stringify(script)}:\n${stdout}${stderr}`));
      else resolve({ ...command, stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") });
    });
    child.stdin?.on("error", () => undefined).end(stdin);
  });
}

const provider: Provider = {
  version: (createRequire(import.meta.url)("@pulumi/command/package.json") as { version: string }).version,
  check(urn, _olds, inputs: Command) {
    const isLocal = /[:$]command:local:Command::/.test(urn);
    const failures = isLocal ? [] : [{ property: "", reason: "The sandbox runs only command.local.Command." }];
    return Promise.resolve({ inputs, failures });
  },
  diff(_id, _urn, olds: Command, news: Command) {
    const changed = INPUTS.filter((key) => !isDeepStrictEqual(olds[key], news[key]));
    return Promise.resolve({ changes: changed.length > 0, replaces: changed.filter((key) => key === "triggers") });
  },
  create: async (_urn, inputs: Command) => ({ id: randomUUID(), outs: await execute(inputs.create, inputs) }),
  update: async (_id, _urn, olds: Command, news: Command) => ({
    outs: await execute(news.update ?? news.create, news, olds),
  }),
  async delete(_id, _urn, olds: Command) {
    await execute(olds.delete, olds, olds);
  },
};

await main(provider, process.argv.slice(2));
