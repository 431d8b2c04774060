import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import type { SandboxStatus } from "./control-client.js";
import { FaultError } from "./parse-faults.js";

export interface Controls {
  status(): SandboxStatus;
  setFaults(faults: string[]): Promise<void>;
}

const REFUSAL = "Nothing outside the sandbox can be reached from it.";

async function answer(request: IncomingMessage, controls: Controls): Promise<[number, unknown]> {
  try {
    if (request.method === "PUT" && request.url === "/faults") {
      await controls.setFaults(z.array(z.string()).parse(await json(request)));
    } else if (request.url !== "/status") {
      return [403, REFUSAL];
    }
    return [200, controls.status()];
  } catch (error) {
    return error instanceof FaultError ? [400, error.problems] : [500, String(error)];
  }
}

/** Serves `sandbox status` and `sandbox faults`. As the sandbox's proxy, it refuses every request. */
export async function startControlServer(controls: Controls): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    void answer(request, controls).then(([code, body]) =>
      response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body)),
    );
  });
  server.on("connect", (_request, socket) => {
    socket.on("error", () => undefined).end(`HTTP/1.1 403 ${REFUSAL}\r\n\r\n`, () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
