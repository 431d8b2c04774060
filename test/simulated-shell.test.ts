import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import { SCRIPTS } from "../sandbox/gke/shell/scripts.fixture.js";

// The unit tests hold the simulated shell to these answers. This holds the answers to the shell of the probe images.
it.each(SCRIPTS)("the real dash agrees on %s", (script, stdout, status = 0) => {
  const result = spawnSync("dash", ["-c", script, "sh", "one", "two words"], { encoding: "utf8" });
  expect(result.error).toBeUndefined();
  expect(result).toMatchObject({ stdout, status });
});
