# yaml-language-server: $schema=../schema/stack.schema.json
# GPUs without RDMA, in a VPC of your own and with an external gateway. Keep the pools that you need.
config:
  gcp:project: acme-ml
  gcp:region: us-central1
  llmd-gke:path: none
  llmd-gke:cluster:
    name: no-rdma
    autoUpgrade: true
  llmd-gke:network:
    vpc: ml
    subnet: ml-us-central1
  llmd-gke:pools:
    l4:
      machineType: g2-standard-24
      zone: us-central1-a
      nodes: 2
      capacity: on-demand
    rtx:
      machineType: g4-standard-48
      zone: us-central1-b
      nodes: 2
      capacity: spot
    a100:
      machineType: a2-ultragpu-2g
      zone: us-central1-a
      nodes: 2
      capacity: on-demand
    # A3 High and A3 Mega have no RDMA either: traffic between their nodes takes TCP.
    h100:
      machineType: a3-highgpu-8g
      zone: us-central1-a
      nodes: 2
      capacity: spot
    h100-mega:
      machineType: a3-megagpu-8g
      zone: us-central1-a
      nodes: 2
      capacity: reservation
      reservation: h100-mega
  llmd-gke:guide: aggregated
  llmd-gke:gateway: external
