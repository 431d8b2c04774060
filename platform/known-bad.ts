import type { Machine } from "./machines.js";
import { compareVersions, GIB_MIN_VERSION } from "./versions.js";

/** What is known of a node. A rule whose version is unknown does not fire. */
export interface Installed {
  machine?: Machine | undefined;
  guide?: string | undefined;
  driver?: string | undefined;
  gib?: string | undefined;
}

export interface KnownBad {
  severity: "fail" | "warn";
  matches(installed: Installed): boolean;
  problem(installed: Installed): string;
  fix: string;
}

const older = (version: string | undefined, than: string | undefined) =>
  version !== undefined && than !== undefined && compareVersions(version, than) < 0;

const KNOWN_BAD: KnownBad[] = [
  {
    severity: "fail",
    matches: ({ driver, machine }) => older(driver, machine?.minDriver),
    problem: ({ driver, machine }) =>
      `Driver ${driver} is older than the ${machine?.minDriver} that ${machine?.title} needs.`,
    fix: "Set the pool's driverVersion to `latest` or a newer version, and recreate the node.",
  },
  {
    // llm-d/llm-d#2379. Only a warning: the low-latency kernels work, and A4X has no earlier driver.
    severity: "warn",
    matches: ({ driver, guide }) => guide === "wide-ep" && driver?.startsWith("580.") === true,
    problem: ({ driver }) => `Driver ${driver} crashes DeepEP's high-throughput kernels with cudaErrorIllegalAddress.`,
    fix: "Set the pool's driverVersion to a release before R580, or use the low-latency kernels.",
  },
  {
    severity: "fail",
    matches: ({ gib }) => older(gib, GIB_MIN_VERSION),
    problem: ({ gib }) => `gIB ${gib} is older than the ${GIB_MIN_VERSION} that llm-d needs for NCCL 2.27.`,
    fix: `Install gIB ${GIB_MIN_VERSION} or later; llmd-gke:images.gib names the installer.`,
  },
];

export function knownBad(installed: Installed): KnownBad[] {
  return KNOWN_BAD.filter((rule) => rule.matches(installed));
}
