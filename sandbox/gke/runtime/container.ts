import type { Gpu, SimNode } from "../hardware/node.js";
import { FileSystem, type Entry } from "./files.js";
import { Pipe } from "./pipe.js";
import type { PodLink, SimPod } from "./pod.js";
import { newController, type Parent } from "./process.js";
import { rootFiles } from "./root-files.js";
import type { Image } from "./software.js";
import { spawn } from "./spawn.js";

export interface ContainerSpec {
  name: string;
  image: string;
  /** The pod's `command` and `args`, joined. */
  argv?: string[];
  env?: Record<string, string>;
  /** Added capabilities, without the `CAP_`. */
  capabilities?: string[];
  privileged?: boolean;
  gpus?: Gpu[];
  /** DRA puts the driver's libraries where the loader looks. The device plugin mounts them at /usr/local/nvidia. */
  gpuSource?: "dra" | "device-plugin";
  /** The pod's links whose verbs devices this container may open. */
  links?: PodLink[];
  /** Whether it holds a ComputeDomain's IMEX channel. */
  imexChannel?: boolean;
  /** Volumes, by mount path. */
  mounts?: Record<string, Entry>;
  /** Mount path to host path. */
  hostMounts?: Record<string, string>;
  /** The size of /dev/shm, where a volume backs it. */
  largeSharedMemory?: boolean;
  /** An ephemeral container sees the processes of the one that it targets. */
  target?: Container;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  exitCode: number;
}

const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export class Container {
  readonly image: Image;
  readonly env: Record<string, string>;
  /** Aborting it ends every process in the container. */
  readonly life = newController();
  /** Background jobs, which any process in the container may signal. */
  readonly jobs = new Map<number, AbortController>();
  private fileSystem?: FileSystem;
  private lastPid = 0;

  constructor(
    readonly pod: SimPod,
    readonly spec: ContainerSpec,
  ) {
    this.image = pod.fleet.imageOf(spec.image);
    this.env = { PATH: DEFAULT_PATH, HOME: "/root", HOSTNAME: pod.hostname, ...this.image.env, ...spec.env };
  }

  get node(): SimNode {
    return this.pod.node;
  }

  get files(): FileSystem {
    return (this.fileSystem ??= new FileSystem(rootFiles(this)));
  }

  /** The GPUs that it can open. A privileged container sees all the node's. */
  get gpus(): Gpu[] {
    return this.node.gpus.filter((gpu) => this.spec.privileged === true || this.spec.gpus?.includes(gpu));
  }

  /** The links that it can open verbs devices for. */
  get links(): PodLink[] {
    return this.spec.privileged ? this.pod.links : (this.spec.links ?? []);
  }

  can(capability: string): boolean {
    return this.spec.privileged === true || [capability, "ALL"].some((name) => this.spec.capabilities?.includes(name));
  }

  nextPid(): number {
    return ++this.lastPid;
  }

  /** What a process started by the container runtime inherits. */
  context(overrides: Partial<Parent> = {}): Parent {
    const discard = () => {};
    const streams = { stdin: Pipe.of(""), out: discard, err: discard };
    const { timeScale } = this.pod.fleet;
    return { container: this, env: this.env, cwd: "/", signal: this.life.signal, timeScale, ...streams, ...overrides };
  }

  /** Runs a command to its end, as `kubectl exec` would. */
  async exec(argv: string[], input = ""): Promise<ExecResult> {
    const result = { stdout: "", stderr: "", exitCode: 0 };
    const out = (text: string) => void (result.stdout += text);
    const err = (text: string) => void (result.stderr += text);
    result.exitCode = await spawn(this.context({ stdin: Pipe.of(input), out, err }), argv);
    return { ...result };
  }
}
