import { stringify } from "yaml";
import { ROUTER_LABELS } from "../../validation/pods/topology-labels.js";
import { yamlFile } from "./component.js";

const use = (pluginRef: string, weight?: number) => ({ pluginRef, weight });

/** Picks prefill first, then leans toward a decode pod near it. Load outweighs distance, so no near pod is swamped. */
const ENDPOINT_PICKER = {
  apiVersion: "llm-d.ai/v1",
  kind: "EndpointPickerConfig",
  plugins: [
    { type: "disagg-profile-handler", parameters: { stageOrder: "prefill-first" } },
    { type: "topology-extractor", parameters: ROUTER_LABELS },
    { type: "topology-affinity-scorer" },
    { type: "approx-prefix-cache-producer" },
    { type: "prefix-cache-scorer" },
    { type: "queue-scorer" },
    { type: "active-request-scorer" },
    { type: "prefill-filter" },
    { type: "decode-filter" },
    { type: "max-score-picker" },
  ],
  schedulingProfiles: [
    {
      name: "prefill",
      plugins: [use("prefill-filter"), use("prefix-cache-scorer", 2), use("queue-scorer", 1), use("max-score-picker")],
    },
    {
      name: "decode",
      plugins: [
        use("decode-filter"),
        use("active-request-scorer", 2),
        use("topology-affinity-scorer", 1),
        use("max-score-picker"),
      ],
    },
  ],
};

/** Values for llm-d's router chart. */
export function routerValues(): string {
  const file = "llmd-gke-topology.yaml";
  return yamlFile("Give this to helm after the guide's own values. It takes the place of the guide's plugin list.", {
    router: { epp: { pluginsConfigFile: file, pluginsCustomConfig: { [file]: stringify(ENDPOINT_PICKER) } } },
  });
}
