# yaml-language-server: $schema=../schema/stack.schema.json
# Adds a Path A pool and the Gateway API to a cluster that the stack does not own. A destroy removes only what the
# stack made, and leaves the Gateway API on.
config:
  gcp:project: acme-ml
  gcp:region: us-south1
  llmd-gke:path: dra
  llmd-gke:cluster:
    name: shared
    existing: true
    enableGatewayApi: true
    acknowledgeWorkloads: true
  llmd-gke:pools:
    h200:
      machineType: a3-ultragpu-8g
      zone: us-south1-b
      nodes: 2
      capacity: reservation
      reservation: h200-block
  llmd-gke:gateway: internal
