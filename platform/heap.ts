import { setFlagsFromString } from "node:v8";

/**
 * On a machine with much memory V8 lets its heap reach four times what is in use. This is for the command and for
 * Pulumi's provider process: a program that calls the library keeps its own settings.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=60");
}
