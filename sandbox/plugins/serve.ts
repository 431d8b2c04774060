import { flushCompileCache } from "node:module";
import { Server, ServerCredentials, type ServiceDefinition, type UntypedServiceImplementation } from "@grpc/grpc-js";
import pluginProto from "@pulumi/pulumi/proto/plugin_pb.js";

/** Pulumi's own limit. */
export const CHANNEL_OPTIONS = { "grpc.max_receive_message_length": 400 * 1024 * 1024 };

export function pluginInfo(version: string): pluginProto.PluginInfo {
  return new pluginProto.PluginInfo().setVersion(version);
}

/** Serves a plugin as Pulumi expects: on a free loopback port, which is the first line of output. */
export function servePlugin(service: ServiceDefinition, implementation: UntypedServiceImplementation): void {
  const server = new Server(CHANNEL_OPTIONS);
  server.addService(service, implementation);
  server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
    // Node writes it on exit, but the engine kills its plugins.
    flushCompileCache();
  });
}
