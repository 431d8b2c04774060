# yaml-language-server: $schema=../schema/stack.schema.json
# Path A with no reservation. Both pools start empty and grow as pods ask, so the stack ends unverified:
# update it again, or run `llmd-gke check`, once nodes are running.
config:
  gcp:project: acme-ml
  gcp:region: us-south1
  llmd-gke:path: dra
  llmd-gke:cluster:
    name: flex-start
  llmd-gke:pools:
    flex:
      machineType: a3-ultragpu-8g
      zone: us-south1-b
      nodes: 2
      capacity: flex-start
      maxRunSeconds: 86400
    # Its nodes come all at once, through a ProvisioningRequest such as Kueue makes.
    queued:
      machineType: a3-ultragpu-8g
      zone: us-south1-b
      nodes: 4
      capacity: queued
