// pulumi-language-nodejs, for a Pulumi built from source: runs the program through the SDK's own entry point.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { sendUnaryData, ServerUnaryCall } from "@grpc/grpc-js";
import languageService from "@pulumi/pulumi/proto/language_grpc_pb.js";
import proto from "@pulumi/pulumi/proto/language_pb.js";
import { pluginInfo, servePlugin } from "./serve.js";

/** The SDK exits with this when it has already told the user what went wrong. */
const EXIT_REPORTED = 32;

const engineAddress = process.argv.at(-1);

function programArgs(request: proto.RunRequest, info: proto.ProgramInfo): string[] {
  const fromProgram = createRequire(join(info.getProgramDirectory(), "index.js"));
  return [
    fromProgram.resolve("@pulumi/pulumi/cmd/run"),
    `--monitor=${request.getMonitorAddress()}`,
    `--engine=${engineAddress}`,
    `--organization=${request.getOrganization()}`,
    `--project=${request.getProject()}`,
    `--root-directory=${info.getRootDirectory()}`,
    `--stack=${request.getStack()}`,
    `--pwd=${info.getProgramDirectory()}`,
    `--parallel=${request.getParallel()}`,
    `--dry-run=${request.getDryrun()}`,
    info.getEntryPoint() || ".",
    ...request.getArgsList(),
  ];
}

function programEnv(request: proto.RunRequest, info: proto.ProgramInfo): NodeJS.ProcessEnv {
  const options = info.getOptions()?.toJavaScript() ?? {};
  return {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(options.typescript !== false),
    ...(typeof options.tsconfig === "string" && { PULUMI_NODEJS_TSCONFIG_PATH: options.tsconfig }),
  };
}

function run({ request }: ServerUnaryCall<proto.RunRequest, unknown>, reply: sendUnaryData<proto.RunResponse>): void {
  const response = new proto.RunResponse();
  const info = request.getInfo() ?? new proto.ProgramInfo();
  try {
    const program = spawn(process.execPath, [...process.execArgv, ...programArgs(request, info)], {
      env: programEnv(request, info),
      stdio: ["ignore", "inherit", "inherit"],
    });
    program.on("exit", (code, signal) => {
      if (code === EXIT_REPORTED) response.setBail(true);
      else if (code !== 0) response.setError(`The program exited with ${code ?? signal}`);
      reply(null, response);
    });
  } catch (error) {
    reply(null, response.setError(`Is @pulumi/pulumi installed in ${info.getProgramDirectory()}? ${String(error)}`));
  }
}

const answer = (message: unknown) => (_call: unknown, reply: sendUnaryData<unknown>) => reply(null, message);

servePlugin(languageService.LanguageRuntimeService, {
  run,
  getPluginInfo: answer(pluginInfo("")),
  getRequiredPackages: answer(new proto.GetRequiredPackagesResponse()),
});
