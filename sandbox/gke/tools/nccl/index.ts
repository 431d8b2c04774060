import { parseOptions } from "../../runtime/options.js";
import type { Command, Process } from "../../runtime/process.js";
import { spawn } from "../../runtime/spawn.js";
import { GIB_SSH_PORT } from "../ssh.js";
import { NCCL_TESTS, runCollective } from "./collective.js";
import { mpirun } from "./mpirun.js";

/** Without mpirun, a test is one rank with as many GPUs as `-g` says. */
function singleProcess(process: Process): number {
  return runCollective(process.name, process.args, [{ process, ranks: 1 }], process.out);
}

const LAUNCHER = `. /usr/local/gib/scripts/set_nccl_env.sh
export LD_LIBRARY_PATH="/usr/local/gib/lib64:$LD_LIBRARY_PATH"
for name in $(env | grep ^NCCL_ | cut -d= -f1); do forward="$forward -x $name"; done
mpirun --allow-run-as-root --mca plm_rsh_args "-p ${GIB_SSH_PORT}" -x LD_LIBRARY_PATH $forward "$@"`;

/** gIB's own launcher. */
export function runNcclTests(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { test: "-t=", min: "-b=", max: "-e=", gpus: "-g=" });
  const { test = "all_gather", min = "1K", max = "8G", gpus = "8" } = options;
  const hosts = operands.map((host) => `${host}:${gpus}`).join(",");
  const sweep = ["-b", min, "-e", max, "-f", "2", "-w", "50", "-n", "100"];
  return spawn(process, [
    "bash",
    "-c",
    LAUNCHER,
    "bash",
    "--host",
    hosts,
    `/third_party/nccl-tests/build/${test}_perf`,
    ...sweep,
  ]);
}

export const NCCL_TOOLS: Record<string, Command> = {
  mpirun,
  ...Object.fromEntries(NCCL_TESTS.map((name) => [name, singleProcess])),
};
