import { googleSettings } from "./settings.js";

/** Points a client at a test's own cloud, and at nothing else. */
export function accessTo(cloud, config = {}, env = {}) {
  return {
    credentials: googleSettings(config, { ...cloud.env, ...env }),
    patience: { retries: 2, firstDelayMs: 1, timeoutMs: 30_000 },
  };
}
