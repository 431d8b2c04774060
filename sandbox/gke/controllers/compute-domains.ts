import type { Api, KubeObject } from "../api/client.js";
import { Informer } from "../api/informer.js";
import type { Manifest } from "../api/publisher.js";
import { runs, type Site } from "./site.js";
import { NVIDIA_DRA_IMAGE } from "./slices.js";

interface ComputeDomain extends KubeObject {
  spec?: { channel?: { resourceClaimTemplate?: { name?: string } } };
}

/** NVIDIA's controller: while its pod runs, each ComputeDomain gets the claim template that it names. */
export class ComputeDomains {
  private readonly domains: Informer<ComputeDomain>;

  constructor(api: Api, changed: () => void) {
    this.domains = new Informer(api, { apiVersion: "resource.nvidia.com/v1beta1", kind: "ComputeDomain" }, changed);
  }

  templates(sites: Site[]): Manifest[] {
    if (!sites.some((site) => runs(site, NVIDIA_DRA_IMAGE, "compute-domain"))) return [];
    const requests = [{ name: "channel", exactly: { deviceClassName: "compute-domain-default-channel.nvidia.com" } }];
    return this.domains.list().flatMap(({ metadata, spec }) => {
      const name = spec?.channel?.resourceClaimTemplate?.name;
      if (!name) return [];
      const kind = { apiVersion: "resource.k8s.io/v1", kind: "ResourceClaimTemplate" };
      return { ...kind, metadata: { name, namespace: metadata?.namespace }, spec: { spec: { devices: { requests } } } };
    });
  }
}
