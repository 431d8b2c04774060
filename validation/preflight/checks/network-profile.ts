import { attempt } from "../../google/error.js";
import type { PreflightCheck } from "../context.js";
import { blocking, pass, unknown } from "../findings.js";

export const networkProfile: PreflightCheck = {
  id: "network-profile",
  summary: "Each RDMA pool's zone has a RoCE network profile",
  async run({ config, google, pools }) {
    const rdmaPools = pools.filter((pool) => pool.nicAttachment !== "none");
    if (rdmaPools.length === 0) return [];
    const { value, error } = await attempt(
      google.list<{ name: string }>(`projects/${config.project}/global/networkProfiles`),
    );
    if (error) return [unknown("the RoCE network profiles", error, "roles/compute.viewer")];
    const names = value.map(({ name }) => name);
    return rdmaPools.map(({ name, zone, machine, grows }) => {
      const suffix = `-${machine.rdma?.networkProfile}`;
      if (names.includes(zone + suffix)) return pass(`Network profile ${zone}${suffix} exists.`);
      const zones = names.filter((other) => other.endsWith(suffix)).map((other) => other.slice(0, -suffix.length));
      return blocking(
        grows,
        `There is no network profile ${zone}${suffix}, so pool ${name} can have no RDMA there.`,
        zones.length > 0 ? `Use a zone that has one: ${zones.join(", ")}.` : "Ask Google to open one to the project.",
      );
    });
  },
};
