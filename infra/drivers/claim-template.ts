import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { CLAIM_TEMPLATES, DEVICE_CLASSES, DRA_DRIVERS, PCIE_ROOT_ATTRIBUTE } from "../../platform/labels.js";
import { FIXED_NAME } from "../component.js";

export type ClaimFamily = keyof typeof CLAIM_TEMPLATES;

export interface ClaimTemplateArgs {
  /** Where the model servers run. It must exist. */
  namespace: pulumi.Input<string>;
  family: ClaimFamily;
}

type Devices = k8s.types.input.resource.v1.DeviceClaim;

const A4X_MAX_CARDS = [0, 1, 2, 3];
const NIC = `device.attributes["${DRA_DRIVERS.nic}"]`;

const one = (name: string, deviceClassName: string) => ({
  name,
  exactly: { deviceClassName, allocationMode: "ExactCount", count: 1 },
});

const GPU_AND_NIC: Devices = {
  requests: [one("gpu", DEVICE_CLASSES.gpu), one("nic", DEVICE_CLASSES.nic)],
  constraints: [{ requests: ["gpu", "nic"], matchAttribute: PCIE_ROOT_ATTRIBUTE }],
};

/** A card's two ports work only together. Some nodes also publish the physical NICs, with which no pod starts. */
const bothPortsOf = (card: number) => ({
  name: `card-${card}`,
  deviceClassName: DEVICE_CLASSES.nic,
  allocationMode: "ExactCount",
  count: 2,
  selectors: [{ cel: { expression: `${NIC}.type == "ipvlan" && ${NIC}.ifName.startsWith("gpu${card}")` } }],
});

const DEVICES: Record<ClaimFamily, Devices> = {
  "a3-ultra": GPU_AND_NIC,
  a4: GPU_AND_NIC,
  a4x: { requests: [one("nic", DEVICE_CLASSES.nic)] },
  "a4x-max": { requests: [{ name: "nic", firstAvailable: A4X_MAX_CARDS.map(bothPortsOf) }] },
};

/** What a pod claims once for each GPU on Path A: the GPU with a NIC on its PCIe root, or on A4X the NIC alone. */
export class ClaimTemplate extends pulumi.ComponentResource {
  readonly template: k8s.resource.v1.ResourceClaimTemplate;

  constructor(name: string, { namespace, family }: ClaimTemplateArgs, opts?: pulumi.ComponentResourceOptions) {
    super("llmd-gke:index:ClaimTemplate", name, {}, opts);
    this.template = new k8s.resource.v1.ResourceClaimTemplate(
      name,
      { metadata: { name: CLAIM_TEMPLATES[family], namespace }, spec: { spec: { devices: DEVICES[family] } } },
      { parent: this, ...FIXED_NAME, replaceOnChanges: ["spec"] },
    );
    this.registerOutputs({});
  }
}
