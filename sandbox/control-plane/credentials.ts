import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generate } from "selfsigned";
import { stringify } from "yaml";
import type { ClusterEndpoint } from "../cluster-host.js";

/** The only Google credential in a sandbox. As on GKE, the Kubernetes API accepts it too. */
export const ACCESS_TOKEN = "sandbox-access-token";

export const CONTROL_PLANE_TOKEN = "sandbox-control-plane-token";

export interface Credentials {
  caPem: string;
  caFile: string;
  /** The API server's flags that name the files. */
  flags: string[];
}

/** Writes the API server's keys and token file into `dir`. */
export async function writeCredentials(dir: string): Promise<Credentials> {
  const tls = await generate([{ name: "commonName", value: "llmd-gke sandbox" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "keyUsage", digitalSignature: true, keyCertSign: true },
      { name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] },
    ],
  });
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = privateKey.export({ type: "sec1", format: "pem" });
  const files = {
    "tls-cert-file": tls.cert,
    "tls-private-key-file": tls.private,
    "service-account-key-file": signingKey,
    "service-account-signing-key-file": signingKey,
    "token-auth-file": `${ACCESS_TOKEN},sandbox-user,1,system:masters\n${CONTROL_PLANE_TOKEN},sandbox-gke,2,system:masters\n`,
  };
  for (const [flag, content] of Object.entries(files)) writeFileSync(join(dir, flag), content, { mode: 0o600 });
  return {
    caPem: tls.cert,
    caFile: join(dir, "tls-cert-file"),
    flags: Object.keys(files).map((flag) => `--${flag}=${join(dir, flag)}`),
  };
}

export function writeKubeconfig(file: string, name: string, { endpoint, caPem }: ClusterEndpoint, token: string): void {
  const cluster = {
    server: `https://${endpoint}`,
    "certificate-authority-data": Buffer.from(caPem).toString("base64"),
  };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  writeFileSync(file, stringify(kubeconfig, { lineWidth: 0 }), { mode: 0o600 });
}
