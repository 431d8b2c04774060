export type { SandboxStatus } from "./session/control-client.js";
export { FaultError } from "./session/parse-faults.js";
export type { RunOptions, RunResult } from "./session/processes.js";
export { Sandbox, type SandboxOptions } from "./session/sandbox.js";
