import { IMAGES } from "./images.js";
import { MODEL_SERVER } from "./model-server/index.js";
import type { Software } from "./runtime/software.js";
import { SHELL } from "./shell/index.js";
import { TOOLS } from "./tools/index.js";

/** Everything that simulated containers can run. Earlier images win over later ones. */
export const SOFTWARE: Software[] = [MODEL_SERVER, SHELL, TOOLS, { images: IMAGES }];
