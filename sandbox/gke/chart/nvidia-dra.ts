import { stringify } from "yaml";

// A stand-in, written here: it has the real chart's value names, defaults, object names and refusals, and no more.

const requireNode = (...terms: object[]) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: terms.map((term) => ({ matchExpressions: [term] })),
    },
  },
});

function values(name: string): object {
  const placement = { priorityClassName: "system-node-critical", nodeSelector: {}, tolerations: [] };
  const gpuLabels = ["feature.node.kubernetes.io/pci-10de.present", "nvidia.com/gpu.present"];
  const repository = name.startsWith("nvidia")
    ? "nvcr.io/nvidia/k8s-dra-driver-gpu"
    : "registry.k8s.io/dra-driver-nvidia/dra-driver-nvidia-gpu";
  return {
    nvidiaDriverRoot: "/",
    nameOverride: "",
    allowDefaultNamespace: false,
    gpuResourcesEnabledOverride: false,
    image: { repository, tag: "" },
    resources: { gpus: { enabled: true }, computeDomains: { enabled: true } },
    controller: {
      ...placement,
      affinity: requireNode({ key: "node-role.kubernetes.io/control-plane", operator: "Exists" }),
    },
    kubeletPlugin: {
      ...placement,
      affinity: requireNode(...gpuLabels.map((key) => ({ key, operator: "In", values: ["true"] }))),
    },
  };
}

const HELPERS = `{{- define "name" }}{{ .Values.nameOverride | default .Chart.Name }}{{ end }}
{{- define "image" }}{{ .Values.image.repository }}:{{ .Values.image.tag | default (printf "v%s" .Chart.Version) }}{{ end }}
{{- define "placement" }}
      priorityClassName: {{ .priorityClassName | default "" | quote }}
      nodeSelector: {{ .nodeSelector | default dict | toJson }}
      tolerations: {{ .tolerations | default list | toJson }}
      affinity: {{ .affinity | default dict | toJson }}
{{- end }}
`;

const VALIDATION = `{{- if and (eq .Release.Namespace "default") (not .Values.allowDefaultNamespace) }}
{{- fail "Running in the 'default' namespace is not recommended. Set 'allowDefaultNamespace=true' to bypass this error." }}
{{- end }}
{{- if and .Values.resources.gpus.enabled (not .Values.gpuResourcesEnabledOverride) }}
{{- fail "'resources.gpus.enabled=true' is not supported beside the device plugin. Set 'gpuResourcesEnabledOverride=true' to force it." }}
{{- end }}
{{- range $removed := list "namespace" "nvidiaCtkPath" }}
{{- if get $.Values $removed }}{{ fail (printf "The value '%s' is not supported." $removed) }}{{ end }}
{{- end }}
{{- $stated := and .Values.resourceApiVersion (not (hasPrefix "25.8." .Chart.Version)) }}
{{- if not (or $stated (.Capabilities.APIVersions.Has "resource.k8s.io/v1")) }}
{{- fail "No supported version of the resource.k8s.io API was found." }}
{{- end }}
`;

const deviceClass = (name: string, driver: string, type: string) => `---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: ${name}
spec:
  selectors:
    - cel:
        expression: "device.driver == '${driver}' && device.attributes['${driver}'].type == '${type}'"`;

const DEVICE_CLASSES = `{{- if .Values.resources.gpus.enabled }}
${deviceClass("gpu.nvidia.com", "gpu.nvidia.com", "gpu")}
{{- end }}
{{- if .Values.resources.computeDomains.enabled }}
${deviceClass("compute-domain-default-channel.nvidia.com", "compute-domain.nvidia.com", "channel")}
${deviceClass("compute-domain-daemon.nvidia.com", "compute-domain.nvidia.com", "daemon")}
{{- end }}
`;

const workload = (kind: string, component: string, valuesKey: string) => `apiVersion: apps/v1
kind: ${kind}
metadata:
  name: {{ include "name" . }}-${component}
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: {{ include "name" . }}
spec:
  selector:
    matchLabels:
      {{ include "name" . }}-component: ${component}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ include "name" . }}
        {{ include "name" . }}-component: ${component}
    spec:
      {{- include "placement" .Values.${valuesKey} }}`;

const container = (name: string) => `        - name: ${name}
          image: {{ include "image" . }}
          env:
            - name: NVIDIA_DRIVER_ROOT
              value: {{ .Values.nvidiaDriverRoot | quote }}`;

const KUBELET_PLUGIN = `${workload("DaemonSet", "kubelet-plugin", "kubeletPlugin")}
      initContainers:
${container("init-container")}
      containers:
{{- if .Values.resources.computeDomains.enabled }}
${container("compute-domains")}
{{- end }}
{{- if .Values.resources.gpus.enabled }}
${container("gpus")}
{{- end }}
`;

const CONTROLLER = `{{- if .Values.resources.computeDomains.enabled }}
${workload("Deployment", "controller", "controller")}
      containers:
${container("compute-domain")}
{{- end }}
`;

const COMPUTE_DOMAIN_DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "computedomains.resource.nvidia.com" },
  spec: {
    group: "resource.nvidia.com",
    scope: "Namespaced",
    names: { kind: "ComputeDomain", plural: "computedomains" },
    versions: [
      {
        name: "v1beta1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

export function chartFiles(name: string, version: string): Record<string, string> {
  const files = {
    "Chart.yaml": stringify({
      apiVersion: "v2",
      name,
      version,
      appVersion: version,
      description: "The sandbox's stand-in",
    }),
    "values.yaml": stringify(values(name), { aliasDuplicateObjects: false }),
    "crds/computedomains.yaml": stringify(COMPUTE_DOMAIN_DEFINITION),
    "templates/_helpers.tpl": HELPERS,
    "templates/validation.yaml": VALIDATION,
    "templates/deviceclasses.yaml": DEVICE_CLASSES,
    "templates/kubeletplugin.yaml": KUBELET_PLUGIN,
    "templates/controller.yaml": CONTROLLER,
  };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`${name}/${path}`, text]));
}
