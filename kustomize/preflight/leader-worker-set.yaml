- op: add
  path: /spec/leaderWorkerTemplate/workerTemplate/spec/containers/0/command/0
  value: python3
- op: add
  path: /spec/leaderWorkerTemplate/workerTemplate/spec/containers/0/command/1
  value: /preflight/llm-d-preflight-checks.py
- op: add
  path: /spec/leaderWorkerTemplate/workerTemplate/spec/containers/0/command/2
  value: --
- op: add
  path: /spec/leaderWorkerTemplate/workerTemplate/spec/containers/0/volumeMounts/-
  value: { name: preflight, mountPath: /preflight, readOnly: true }
- op: add
  path: /spec/leaderWorkerTemplate/workerTemplate/spec/volumes/-
  value: { name: preflight, configMap: { name: llm-d-preflight-checks } }
