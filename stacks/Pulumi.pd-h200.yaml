# yaml-language-server: $schema=../schema/stack.schema.json
# Path A: two reserved A3 Ultra nodes (16 H200 GPUs), with GPUs and RDMA NICs allocated through DRA.
config:
  gcp:project: acme-ml
  gcp:region: us-south1
  llmd-gke:path: dra
  llmd-gke:cluster:
    name: pd-h200
  llmd-gke:pools:
    h200:
      machineType: a3-ultragpu-8g
      zone: us-south1-b
      nodes: 2
      capacity: reservation
      reservation: h200-block
