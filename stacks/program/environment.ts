import { InputError } from "../../platform/input-error.js";

const VARIABLE = "LLMD_GKE_TIMEOUT_SECONDS";

export function timeoutOverride(): number | undefined {
  const text = process.env[VARIABLE]?.trim();
  if (!text) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw InputError.at(VARIABLE, `"${text}" is not allowed. Use a whole number of seconds.`);
  return Number(text);
}
