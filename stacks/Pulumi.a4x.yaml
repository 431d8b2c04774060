# yaml-language-server: $schema=../schema/stack.schema.json
# A4X (GB200) and A4X Max (GB300) on Path A: NICs come through DRA, GPUs from the device plugin. A pool is one rack.
config:
  gcp:project: acme-ml
  gcp:region: us-central1
  llmd-gke:path: dra
  llmd-gke:cluster:
    name: a4x
    releaseChannel: rapid
  llmd-gke:pools:
    gb200:
      machineType: a4x-highgpu-4g
      zone: us-central1-a
      nodes: 2
      capacity: reservation
      reservation: gb200/reservationBlocks/gb200-block-0001
    gb300:
      machineType: a4x-maxgpu-4g-metal
      zone: us-central1-a
      nodes: 2
      capacity: reservation
      reservation: gb300
