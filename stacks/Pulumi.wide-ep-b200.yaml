# yaml-language-server: $schema=../schema/stack.schema.json
# Path A for wide expert parallelism: A4 nodes from one sub-block of a shared reservation, an internal gateway,
# private nodes behind Cloud NAT, the DNS endpoint, and a named driver, since R580 crashes DeepEP's kernels.
config:
  gcp:project: acme-ml
  gcp:region: us-central1
  llmd-gke:path: dra
  llmd-gke:cluster:
    name: wide-ep-b200
    privateNodes: true
    dnsEndpoint: true
    nodeServiceAccount: gke-nodes@acme-ml.iam.gserviceaccount.com
    maintenanceWindow:
      days: [sat, sun]
      startHourUtc: 2
      hours: 6
  llmd-gke:pools:
    b200:
      machineType: a4-highgpu-8g
      zone: us-central1-b
      nodes: 2
      capacity: reservation
      reservation: projects/acme-capacity/reservations/b200/reservationBlocks/b200-block-0001/reservationSubBlocks/b200-block-0001-subblock-0001
      driverVersion: 570.124.06
  llmd-gke:guide: wide-ep
  llmd-gke:gateway: internal
  llmd-gke:podPreflight: true
