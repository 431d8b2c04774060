# yaml-language-server: $schema=../schema/stack.schema.json
# Path B: two Spot A3 Ultra nodes, placed compactly, with multi-networking and gIB. The cluster sits in a Shared VPC,
# which Path A cannot, and its private nodes pull every image from a mirror.
config:
  gcp:project: acme-ml
  gcp:region: us-south1
  llmd-gke:path: multinet
  llmd-gke:cluster:
    name: pd-multinet
    privateNodes: true
  llmd-gke:network:
    hostProject: acme-net
    vpc: shared
    subnet: ml-us-south1
    podRangeName: ml-pods
    serviceRangeName: ml-services
    nat: none
  llmd-gke:images:
    mirror: us-docker.pkg.dev/acme-ml/mirror
  llmd-gke:pools:
    h200:
      machineType: a3-ultragpu-8g
      zone: us-south1-b
      nodes: 2
      capacity: spot
      placement: compact
  llmd-gke:guide: pd-disaggregation
