# Runs the preflight before each model server, and leaves the server's own command and arguments as they are.
# The first container needs a `command` and `volumeMounts`, as it has in llm-d's guides.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../python
configurations:
  - name-references.yaml
patches:
  - target: { kind: Deployment, name: .*(prefill|decode).* }
    path: deployment.yaml
  - target: { kind: LeaderWorkerSet }
    path: leader-worker-set.yaml
  - target: { kind: DisaggregatedSet }
    path: disaggregated-set.yaml
