import type { Software } from "./runtime/software.js";

/** Everything that simulated containers can run. Earlier images win over later ones. */
export const SOFTWARE: Software[] = [];
