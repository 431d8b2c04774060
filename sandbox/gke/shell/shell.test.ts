import { describe, expect, it } from "vitest";
import { createFleet, startPod } from "../in-memory.js";
import { SCRIPTS } from "./scripts.fixture.js";

function container() {
  const fleet = createFleet({ nodes: 1 });
  return startPod(fleet, [...fleet.nodes.values()][0]);
}

const sh = (script: string, ...args: string[]) => container().exec(["sh", "-c", script, "sh", ...args]);

describe("the simulated shell", () => {
  it.each(SCRIPTS)("runs %s", async (script, stdout, exitCode = 0) => {
    expect(await sh(script, "one", "two words")).toMatchObject({ stdout, exitCode });
  });

  it("runs background jobs at the same time", async () => {
    const script = "{ until [ -e /tmp/a ]; do sleep 0.001; done; echo second; } & { echo first; : > /tmp/a; } & wait";
    expect((await sh(script)).stdout).toBe("first\nsecond\n");
  });

  it("ends a loop that never waits when its time is up", async () => {
    expect((await sh("timeout 0.01 sh -c 'while true; do :; done'")).exitCode).toBe(124);
  });

  it("ends every process when the pod stops", async () => {
    const probe = container();
    const running = probe.exec(["sh", "-c", "sleep 1000 & sleep 1000"]);
    probe.pod.stop();
    expect((await running).exitCode).toBe(137);
  });

  it("runs nothing that the image does not hold", async () => {
    expect(await sh("awk 1 /etc/hostname")).toMatchObject({ exitCode: 127, stderr: "sh: 1: awk: not found\n" });
    expect((await sh("cat /etc/passwd")).exitCode).toBe(1);
    expect((await sh("echo 1 > /sys/class/net/eth0/mtu")).stderr).toContain("Read-only file system");
  });
});
