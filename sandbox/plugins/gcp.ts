// pulumi-resource-gcp: Google's Terraform provider behind Pulumi's bridge, under the names that @pulumi/gcp uses.
// Arguments: the bridge, Google's provider, then Pulumi's own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import * as grpc from "@grpc/grpc-js";
import providerService from "@pulumi/pulumi/proto/provider_grpc_pb.js";
import proto from "@pulumi/pulumi/proto/provider_pb.js";
import { keepBridgeErrors, tidyBridgeError } from "./bridge-errors.js";
import { sendAsPulumiGcp, type Send } from "./gcp-classic.js";
import { bridgeToken, bridgeUrn, TERRAFORM_NAMES } from "./gcp-tokens.js";
import { CHANNEL_OPTIONS, pluginInfo, servePlugin } from "./serve.js";

type Field<Name extends string> = Record<`get${Name}`, () => string | undefined> &
  Record<`set${Name}`, (value: string) => unknown>;
type Request = Partial<Field<"Urn"> & Field<"Type"> & Field<"Tok">>;
type Method = grpc.MethodDefinition<unknown, unknown>;

const service: grpc.ServiceDefinition = providerService.ResourceProviderService;
const [bridgePath = "", googlePath = "", ...pulumiArgs] = process.argv.slice(2);
const sdk = createRequire(import.meta.url)("@pulumi/gcp/package.json") as { version: string };

function call(client: grpc.Client, method: Method, request: unknown): Promise<unknown> {
  return new Promise((resolve, reject) => {
    client.makeUnaryRequest(
      method.path,
      method.requestSerialize,
      method.responseDeserialize,
      request,
      (error, reply) => (error ? reject(error) : resolve(reply)),
    );
  });
}

async function startBridge(): Promise<grpc.Client> {
  // The process lives for seconds, and collecting garbage is a large part of its start.
  const env = { ...process.env, GOGC: "400" };
  const bridge = spawn(bridgePath, pulumiArgs, { env, stdio: ["ignore", "pipe", "inherit"] });
  bridge.on("exit", (code) => process.exit(code ?? 1));
  const [port] = (await once(createInterface({ input: bridge.stdout }), "line")) as [string];
  const client = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), CHANNEL_OPTIONS);
  const args = new proto.ParameterizeRequest.ParametersArgs();
  args.setArgsList([googlePath, "--provider-name", "gcp", "--include", TERRAFORM_NAMES.join(",")]);
  await call(client, service.parameterize as Method, new proto.ParameterizeRequest().setArgs(args));
  return client;
}

function rename(request: Request): Request {
  for (const [field, translate] of [
    ["Urn", bridgeUrn],
    ["Type", bridgeToken],
    ["Tok", bridgeToken],
  ] as const) {
    const value = request[`get${field}`]?.();
    if (value) request[`set${field}`]?.(translate(value));
  }
  return request;
}

// The engine stops a plugin by interrupting its process group, but Terraform providers ignore interrupts.
process.on("SIGINT", () => process.kill(-process.pid, "SIGKILL"));

keepBridgeErrors();
const bridge = startBridge();

const sender =
  (client: grpc.Client): Send =>
  (name, request) =>
    call(client, service[name] as Method, request);

function forward(name: string): grpc.handleUnaryCall<Request, unknown> {
  return ({ request }, reply) => {
    bridge
      .then((client) => sendAsPulumiGcp(sender(client), name, rename(request)))
      .then(
        (response) => reply(null, response),
        // The metadata carries the state of a resource that was only partly created.
        ({ code, details, message, metadata }: grpc.ServiceError) =>
          reply({ code: code ?? grpc.status.UNKNOWN, details: tidyBridgeError(details ?? message), metadata }),
      );
  };
}

const unary = Object.entries(service).filter(([, method]) => !method.responseStream);
servePlugin(service, {
  ...Object.fromEntries(unary.map(([name]) => [name, forward(name)])),
  getPluginInfo: (_call: unknown, reply: grpc.sendUnaryData<unknown>) => reply(null, pluginInfo(sdk.version)),
});
