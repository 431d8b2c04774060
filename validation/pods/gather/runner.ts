import { shellLine } from "../../../benchmarks/script.js";
import { redact } from "../../evidence/redact.js";
import type { Cluster, ExecOptions, PodRef } from "../../gather/cluster.js";
import type { CommandRecord } from "../../report/types.js";
import type { Ran } from "../../run/stage.js";

export type Target = PodRef & { node?: string | undefined };

/** A command in a pod that the user owns, with all that is needed to run it again by hand. */
export type PodCommand = CommandRecord & { namespace: string; container?: string | undefined };

export function kubectlLine({ namespace, pod, container, argv }: PodCommand): string {
  return shellLine(["kubectl", "exec", "-n", namespace, pod, ...(container ? ["-c", container] : []), "--", ...argv]);
}

/** Runs commands in model-server pods and records them, with secrets redacted. */
export class Runner {
  readonly commands: PodCommand[] = [];

  constructor(
    readonly cluster: Cluster,
    readonly progress: (line: string) => void = () => {},
    private readonly verbose = false,
  ) {}

  /** `purpose` goes into the command's id. Never throws. */
  async run(target: Target, purpose: string, argv: string[], options: ExecOptions): Promise<Ran> {
    const { name: pod, namespace, container, node } = target;
    const id = `${this.commands.length + 1}-${purpose}`;
    const record: PodCommand = { id, node, pod, namespace, container, argv, stdout: "", stderr: "", exitCode: null };
    this.commands.push(record);
    if (this.verbose) this.progress(kubectlLine(record));
    const result = await this.cluster.exec({ name: pod, namespace, container }, argv, options);
    const outcome = { stdout: redact(result.stdout), stderr: redact(result.stderr), exitCode: result.exitCode };
    Object.assign(record, outcome);
    return { ...result, ...outcome, id };
  }
}
