import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished, vi } from "vitest";

export const ROOT = new URL("../../", import.meta.url).pathname;

/** The interpreter that has NIXL. The installer does nothing when it is there. */
export const PYTHON = `${execFileSync(`${ROOT}scripts/install-python.sh`, { encoding: "utf8" }).trim()}/bin/python3`;

export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 90_000, interval: 100 });

/** Starts a process that ends with the test. */
export function start(argv, env) {
  const child = spawn(argv[0], argv.slice(1), { env });
  const running = { child, output: "", exited: once(child, "close").then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (running.output += chunk));
  onTestFinished(() => void child.kill());
  return running;
}

export async function run(argv, env) {
  const running = start(argv, env);
  return { code: await running.exited, output: running.output };
}

/** Holds a free loopback port until `close` is called. */
export async function holdPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, close: () => once(server.close(), "close") };
}

export async function freePort() {
  const { port, close } = await holdPort();
  await close();
  return port;
}
