import { setTimeout as sleep } from "node:timers/promises";
import type { V1Status } from "@kubernetes/client-node";
import WebSocket from "ws";
import type { ExecOptions, ExecResult } from "../../benchmarks/exec.js";
import { errorText } from "../../platform/input-error.js";
import { findPath, withQuery } from "./api-paths.js";
import type { PodRef } from "./cluster.js";
import { toError, type Transport } from "./transport.js";

export const LARGEST_OUTPUT_BYTES = 16 * 2 ** 20;
const STREAM_ATTEMPTS = 3;
const PROTOCOLS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];
const CHANNEL = { stdout: 1, stderr: 2, status: 3 };

type Ending = Pick<ExecResult, "exitCode" | "problem">;

const without = (kind: NonNullable<ExecResult["problem"]>["kind"], message: string): Ending => ({
  exitCode: null,
  problem: { kind, message },
});

const LOST = without("lost", "the exec stream was lost before the command reported its exit code");

/** A broken stream can end with an empty status, so only an explicit one counts. */
function findEnding(text: string): Ending {
  let status: V1Status;
  try {
    status = JSON.parse(text) as V1Status;
  } catch {
    return LOST;
  }
  if (status.status === "Success") return { exitCode: 0 };
  const code = Number(status.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message);
  if (Number.isInteger(code)) return { exitCode: code };
  if (!status.message) return LOST;
  return without(/executable file not found|no such file/.test(status.message) ? "refused" : "lost", status.message);
}

function collect(socket: WebSocket, timeoutSeconds: number): Promise<ExecResult> {
  const received = new Map<number, Buffer[]>(Object.values(CHANNEL).map((channel) => [channel, []]));
  const toText = (channel: number) => Buffer.concat(received.get(channel) ?? []).toString();
  let size = 0;
  return new Promise((resolve) => {
    const finish = (ending: Ending) => {
      clearTimeout(timer);
      socket.removeAllListeners("message").removeAllListeners("close").terminate();
      resolve({ stdout: toText(CHANNEL.stdout), stderr: toText(CHANNEL.stderr), ...ending });
    };
    const timer = setTimeout(
      () => finish(without("timeout", `the command did not finish within ${timeoutSeconds} s`)),
      timeoutSeconds * 1000,
    );
    socket.on("close", () => finish(findEnding(toText(CHANNEL.status))));
    socket.on("message", (frame: Buffer) => {
      size += frame.length;
      if (size > LARGEST_OUTPUT_BYTES) {
        return finish(without("too-large", `the command printed more than ${LARGEST_OUTPUT_BYTES / 2 ** 20} MiB`));
      }
      received.get(frame[0] ?? 0)?.push(frame.subarray(1));
      if (frame[0] !== CHANNEL.status) return;
      const ending = findEnding(toText(CHANNEL.status));
      if (ending !== LOST) finish(ending);
    });
  });
}

/** Only the handshake counts against the transport's limit, since a round's commands must all run at once. */
async function runOnce(transport: Transport, path: string, timeoutSeconds: number): Promise<ExecResult> {
  const { result } = await transport.retrying(
    (options) =>
      new Promise<{ result: Promise<ExecResult> }>((resolve, reject) => {
        const socket = new WebSocket(transport.server.replace(/^http/, "ws") + path, PROTOCOLS, {
          ...(options as WebSocket.ClientOptions),
          handshakeTimeout: transport.patience.requestSeconds * 1000,
          maxPayload: 2 * LARGEST_OUTPUT_BYTES,
        });
        socket.on("error", reject);
        socket.on("open", () => resolve({ result: collect(socket, timeoutSeconds) }));
        socket.on("unexpected-response", (request, response) => {
          void toError(response)
            .then(reject)
            .finally(() => request.destroy());
        });
      }),
  );
  return result;
}

/** URLSearchParams would hold a script as thousands of small strings, for as long as its command waits and runs. */
const encodeWord = (word: string) => encodeURIComponent(word.toWellFormed()).replaceAll("%20", "+");

export async function exec(
  transport: Transport,
  pod: PodRef,
  argv: string[],
  { timeoutSeconds, repeatable = true }: ExecOptions,
): Promise<ExecResult> {
  const query = { container: pod.container, stdout: "true", stderr: "true" };
  const path = [withQuery(`${findPath("Pod", pod)}/exec`, query), ...argv.map(encodeWord)].join("&command=");
  try {
    for (let tries = 1; ; tries++) {
      const result = await runOnce(transport, path, timeoutSeconds);
      if (result.problem?.kind !== "lost" || !repeatable || tries >= STREAM_ATTEMPTS) return result;
      await sleep(transport.patience.backoffMs * tries);
    }
  } catch (error) {
    return { stdout: "", stderr: "", ...without("refused", errorText(error)) };
  }
}
