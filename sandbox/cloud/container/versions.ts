import type { World } from "../../world.js";
import { invalid } from "../http/api-error.js";

// Made up, in GKE's form: newest first, on both sides of the floors that matter.
const CHANNELS: Record<string, string[]> = {
  RAPID: ["1.36.3-gke.1120000", "1.35.6-gke.1210000", "1.34.9-gke.1130000", "1.33.12-gke.1080000"],
  REGULAR: ["1.36.2-gke.1368000", "1.35.5-gke.1160000", "1.34.8-gke.1120000", "1.33.11-gke.1070000"],
  STABLE: ["1.35.3-gke.1390000", "1.34.6-gke.1150000", "1.33.10-gke.1060000"],
  EXTENDED: ["1.35.5-gke.1160000", "1.34.8-gke.1120000", "1.33.11-gke.1070000", "1.32.13-gke.1090000"],
};

const newestFirst = (one: string, other: string) => other.localeCompare(one, "en", { numeric: true });

export const isAtLeast = (version: string, floor: string) => newestFirst(version, floor) <= 0;

function validVersions(world: World, channel?: string): string[] {
  const listed = CHANNELS[channel ?? ""] ?? Object.values(CHANNELS).flat();
  const { version } = world.cluster.settings;
  const named = typeof version === "string" && /^\d+\.\d+\.\d+-gke\.\d+$/.test(version) ? [version] : [];
  return [...new Set([...listed, ...named])].sort(newestFirst);
}

const defaultVersion = (channel?: string) => (CHANNELS[channel ?? ""] ?? CHANNELS.REGULAR)?.[1] ?? "";

export function serverConfig(world: World): object {
  return {
    defaultClusterVersion: defaultVersion(),
    validMasterVersions: validVersions(world),
    validNodeVersions: validVersions(world),
    defaultImageType: "COS_CONTAINERD",
    validImageTypes: ["COS_CONTAINERD", "UBUNTU_CONTAINERD"],
    channels: Object.keys(CHANNELS).map((channel) => ({
      channel,
      defaultVersion: defaultVersion(channel),
      validVersions: validVersions(world, channel),
    })),
  };
}

/** GKE takes an exact version, a prefix such as `1.35`, `latest`, or `-` for the default. */
export function resolveVersion(world: World, wanted: string | undefined, channel: string | undefined): string {
  if (!wanted || wanted === "-") return defaultVersion(channel);
  const matches = (version: string) =>
    wanted === "latest" || version === wanted || [".", "-"].some((next) => version.startsWith(wanted + next));
  const found = validVersions(world, channel).find(matches);
  if (!found) throw invalid(`Master version "${wanted}" is unsupported${channel ? ` in channel ${channel}` : ""}.`);
  return found;
}
