import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { WebSocketServer } from "ws";
import { connect } from "./connect.js";
import { LARGEST_OUTPUT_BYTES } from "./exec.js";

const POD = { name: "probe", namespace: "test" };
const frame = (channel, text) => Buffer.concat([Buffer.of(channel), Buffer.from(text)]);
const finish = (status) => (socket) => {
  socket.send(frame(1, "out"));
  socket.send(frame(3, JSON.stringify(status)));
  socket.close(1000);
};
const SUCCESS = finish({ status: "Success" });
const BROKEN = finish({ metadata: {} });

/** Each request takes the next of `replies`: a status, a JSON body, or for an exec what to do with its socket. */
let replies, server, kubeconfig, cluster;

beforeEach(async () => {
  const sockets = new WebSocketServer({ noServer: true });
  server = createServer((_request, response) => {
    const reply = replies.shift();
    response.writeHead(typeof reply === "number" ? reply : 200).end(JSON.stringify(reply));
  }).on("upgrade", (request, socket, head) => {
    const reply = replies.shift();
    if (typeof reply === "number") socket.end(`HTTP/1.1 ${reply} No\r\nContent-Length: 0\r\n\r\n`);
    else sockets.handleUpgrade(request, socket, head, reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  kubeconfig = {
    "current-context": "test",
    clusters: [
      {
        name: "test",
        cluster: { server: `http://127.0.0.1:${server.address().port}`, "insecure-skip-tls-verify": true },
      },
    ],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    users: [{ name: "test", user: { token: "test" } }],
  };
  cluster = connect({ kubeconfigText: JSON.stringify(kubeconfig) }, { attempts: 3, requestSeconds: 30, backoffMs: 1 });
});
afterEach(() => {
  cluster.close();
  server.close();
  vi.unstubAllEnvs();
});

const exec = (options = {}) => cluster.exec(POD, ["true"], { timeoutSeconds: 30, ...options });

it("retries throttling and server errors, and follows pages", async () => {
  replies = [429, 503, { items: [{ a: 1 }], metadata: { continue: "next" } }, { items: [{ a: 2 }] }];
  expect(await cluster.list("Node")).toEqual([{ a: 1 }, { a: 2 }]);
  expect(cluster.requests).toBe(4);
});

it.each([
  ["never begins", () => {}],
  ["stops halfway", (response) => response.write("{")],
])("gives up on an answer that %s", async (_, answer) => {
  server.removeAllListeners("request").on("request", (_request, response) => answer(response));
  const hasty = connect(
    { kubeconfigText: JSON.stringify(kubeconfig) },
    { attempts: 2, requestSeconds: 0.2, backoffMs: 1 },
  );
  await expect(hasty.list("Node")).rejects.toThrow(/^Cannot reach/);
  expect(hasty.requests).toBe(2);
});

it("gives up within bounds, and at once on a refusal", async () => {
  replies = [429, 429, 429, 403];
  await expect(cluster.list("Node")).rejects.toMatchObject({ status: 429 });
  await expect(cluster.list("Node")).rejects.toMatchObject({ status: 403 });
  expect(cluster.requests).toBe(4);
});

it("asks the auth plugin for a new token after a 401, once", async () => {
  const plugin = `console.log(JSON.stringify({ status: { token: crypto.randomUUID(), expirationTimestamp: "2999-01-01T00:00:00Z" } }))`;
  const user = { exec: { command: process.execPath, args: ["-e", plugin] } };
  const signedIn = connect({ kubeconfigText: JSON.stringify({ ...kubeconfig, users: [{ name: "test", user }] }) });
  const tokens = [];
  server.on("request", ({ headers }) => tokens.push(headers.authorization));
  replies = [{}, 401, {}, 401, 401];
  await signedIn.list("Node");
  await signedIn.list("Node");
  await expect(signedIn.list("Node")).rejects.toMatchObject({ status: 401 });
  signedIn.close();
  expect(tokens.map((token) => tokens.indexOf(token))).toEqual([0, 0, 2, 2, 4]);
});

it("runs a command again after a 429 or a lost stream", async () => {
  replies = [429, BROKEN, (socket) => socket.terminate(), SUCCESS];
  expect(await exec()).toEqual({ stdout: "out", stderr: "", exitCode: 0 });
});

it("never takes a broken stream for success, and does not repeat one end of a pair", async () => {
  replies = [BROKEN, BROKEN, BROKEN, BROKEN, SUCCESS];
  expect(await exec()).toMatchObject({ exitCode: null, problem: { kind: "lost" } });
  expect(await exec({ repeatable: false })).toMatchObject({ exitCode: null, problem: { kind: "lost" } });
  expect(replies).toEqual([SUCCESS]);
});

it("reports an exit code, a time-out and too much output", async () => {
  replies = [
    finish({ status: "Failure", details: { causes: [{ reason: "ExitCode", message: "7" }] } }),
    () => {},
    (socket) => socket.send(Buffer.alloc(LARGEST_OUTPUT_BYTES + 1, 1)),
  ];
  expect((await exec()).exitCode).toBe(7);
  expect((await exec({ timeoutSeconds: 0.02 })).problem.kind).toBe("timeout");
  expect(await exec()).toMatchObject({ stdout: "", problem: { kind: "too-large" } });
});

it("refuses a kubeconfig that is not there, and does not fall back to another cluster", () => {
  vi.stubEnv("KUBECONFIG", "/no/such/kubeconfig");
  expect(() => connect()).toThrow(/KUBECONFIG: there is no kubeconfig at \/no\/such\/kubeconfig/);
  expect(() => connect({ kubeconfigPath: "/nor/this" })).toThrow(/^--kubeconfig/);
});
