import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { parse, stringify } from "yaml";

/** Stands in front of a sandbox's API server and answers some requests, execs too, with 429. */
export async function startThrottlingProxy(box) {
  const kubeconfig = parse(readFileSync(box.env.KUBECONFIG, "utf8"));
  const { server: upstream, "certificate-authority-data": ca } = kubeconfig.clusters[0].cluster;
  const refused = { requests: 0, execs: 0 };
  let seen = 0;
  const forward = ({ url, method, headers }) =>
    request(upstream + url, {
      method,
      headers: { ...headers, host: new URL(upstream).host },
      ca: Buffer.from(ca, "base64"),
    });

  const server = createServer((incoming, outgoing) => {
    if (seen++ % 7 === 0) return void (refused.requests++, outgoing.writeHead(429).end());
    const onward = forward(incoming).on("response", (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  }).on("upgrade", (incoming, socket) => {
    socket.on("error", () => {});
    if (refused.execs < 2)
      return void (refused.execs++, socket.end("HTTP/1.1 429 Slow down\r\nContent-Length: 0\r\n\r\n"));
    forward(incoming)
      .on("error", () => socket.destroy())
      .on("upgrade", ({ headers }, peer, head) => {
        const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
        socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
        socket.write(head);
        socket.pipe(peer.on("error", () => socket.destroy())).pipe(socket);
      })
      .end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  kubeconfig.clusters[0].cluster = {
    server: `http://127.0.0.1:${server.address().port}`,
    "insecure-skip-tls-verify": true,
  };
  const path = join(box.dir, "throttled-kubeconfig");
  writeFileSync(path, stringify(kubeconfig));
  return { kubeconfig: path, refused, close: () => void server.close() };
}
