import type { Software } from "../runtime/software.js";
import { nvidiaSmi } from "./nvidia-smi/index.js";
import { PERFTEST_TOOLS } from "./perftest/index.js";
import { VERBS_TOOLS } from "./verbs.js";

export const TOOLS: Software = {
  tools: { "nvidia-smi": nvidiaSmi, ...VERBS_TOOLS, ...PERFTEST_TOOLS },
};
