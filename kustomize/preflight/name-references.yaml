# The ConfigMap's name ends in a hash of the script. Kustomize follows that rename in built-in kinds only.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - kind: LeaderWorkerSet
        path: spec/leaderWorkerTemplate/workerTemplate/spec/volumes/configMap/name
      - kind: DisaggregatedSet
        path: spec/roles/spec/leaderWorkerTemplate/workerTemplate/spec/volumes/configMap/name
