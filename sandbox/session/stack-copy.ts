import { mapping, type Settings } from "../world.js";

/** The provider's settings that neither carry an identity nor say where to connect. */
const HARMLESS_GCP_KEYS = new Set([
  "project",
  "region",
  "zone",
  "billingProject",
  "userProjectOverride",
  "defaultLabels",
  "addPulumiAttributionLabel",
  "pulumiAttributionLabelAdditionStrategy",
  "skipRegionValidation",
]);

function mayReachOutside(key: string): boolean {
  // Pulumi also accepts the older spelling, `gcp:config:credentials`.
  const [prefix = "", name = ""] = key.replace(":config:", ":").split(":");
  return prefix === "gcp" ? !HARMLESS_GCP_KEYS.has(name) : prefix === "kubernetes" || prefix === "google-native";
}

function holdsSecret(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return typeof mapping(value).secure === "string" || Object.values(value).some(holdsSecret);
}

/** A stack file's `config` without credentials, endpoints, or values that only its secrets provider can read. */
export function harmlessConfig(config: Settings): Settings {
  return Object.fromEntries(
    Object.entries(config).filter(([key, value]) => !mayReachOutside(key) && !holdsSecret(value)),
  );
}
