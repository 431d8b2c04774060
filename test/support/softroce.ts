import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { shellLine } from "../../benchmarks/script.js";

const INSTALLER = new URL("../../scripts/install-softroce.sh", import.meta.url).pathname;

/** The guest runs each line that it is sent, a script in base64, and answers on one line. Scripts overlap. */
const INIT = `#!/bin/sh
/busybox/busybox --install -s /busybox
export PATH=/usr/bin:/usr/sbin:/bin:/busybox
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
for module in $(cat /modules/order); do insmod /modules/$module 2>/dev/null; done
ip link set lo up
stty raw -echo
echo "@ready"
while read -r id script; do
  {
    echo "$script" | base64 -d | sh > /tmp/out-$id 2>&1
    until mkdir /tmp/console.lock 2>/dev/null; do sleep 0.1; done
    echo "@answer $id $(base64 -w 0 /tmp/out-$id)"
    rmdir /tmp/console.lock
  } &
done
`;

/** Boots Debian's kernel under QEMU, with no network but its own loopback. Fails if `make setup` has not built it. */
export async function bootGuest() {
  const guest = execFileSync(INSTALLER, ["--find"], { encoding: "utf8" }).trim();
  const dir = mkdtempSync(join(tmpdir(), "llmd-gke-softroce-"));
  writeFileSync(join(dir, "init"), INIT, { mode: 0o755 });
  const init = execFileSync("cpio", ["-o", "-H", "newc", "--quiet"], { cwd: dir, input: "init\n" });
  writeFileSync(join(dir, "initrd"), Buffer.concat([readFileSync(join(guest, "initramfs.cpio")), init]));

  // The deadline ends QEMU even if the test run is killed.
  const qemu = spawn("timeout", [
    ...[
      "400",
      "qemu-system-x86_64",
      "-nic",
      "none",
      "-nodefaults",
      "-display",
      "none",
      "-serial",
      "stdio",
      "-no-reboot",
    ],
    ...["-m", "512", "-smp", "2", "-kernel", join(guest, "vmlinuz"), "-initrd", join(dir, "initrd")],
    ...["-append", "console=ttyS0 quiet loglevel=0 panic=-1 mitigations=off"],
  ]);
  const lines = createInterface(qemu.stdout);
  let transcript = "";
  for (const stream of [qemu.stdout, qemu.stderr]) stream.on("data", (data) => (transcript += data));
  const closed = once(qemu, "close");
  const lineStarting = (prefix: string) =>
    Promise.race([
      new Promise<string>((resolve) =>
        lines.on("line", (line) => line.startsWith(prefix) && resolve(line.slice(prefix.length))),
      ),
      closed.then(() => Promise.reject(new Error(`The guest stopped:\n${transcript.slice(-2000)}`))),
    ]);
  lines.setMaxListeners(0);
  await lineStarting("@ready").finally(() => rmSync(dir, { recursive: true }));

  let jobs = 0;
  async function shell(script: string): Promise<string> {
    const id = ++jobs;
    qemu.stdin.write(`${id} ${Buffer.from(script).toString("base64")}\n`);
    return Buffer.from(await lineStarting(`@answer ${id} `), "base64").toString();
  }
  return {
    shell,
    /** As a pod's exec would. */
    exec: (argv: string[]) => shell(shellLine(argv)),
    async close() {
      qemu.kill();
      await closed;
    },
  };
}
