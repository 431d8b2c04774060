import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { chartFiles } from "./nvidia-dra.js";
import { tarball } from "./tar.js";

const RELEASES = {
  "nvidia-dra-driver-gpu": ["25.12.0", "25.8.1", "25.8.0"],
  "dra-driver-nvidia-gpu": ["0.4.1", "0.4.0"],
};

/** A Helm repository on loopback that holds stand-ins for NVIDIA's DRA driver chart. */
export async function startChartMirror(): Promise<{ url: string; close(): Promise<void> }> {
  const files = new Map<string, Buffer | string>();
  const publish = (name: string, version: string) => {
    const file = `${name}-${version}.tgz`;
    const archive = tarball(chartFiles(name, version));
    files.set(`/${file}`, archive);
    return { apiVersion: "v2", name, version, urls: [file], digest: hash("sha256", archive) };
  };
  const entries = Object.entries(RELEASES).map(
    ([name, versions]) => [name, versions.map((version) => publish(name, version))] as const,
  );
  files.set("/index.yaml", JSON.stringify({ apiVersion: "v1", entries: Object.fromEntries(entries) }));
  const server = createServer((request, response) => {
    const file = files.get(request.url ?? "");
    response.writeHead(file ? 200 : 404).end(file);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
