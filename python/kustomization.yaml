# The preflight's ConfigMap. It is made here because kustomize reads files only below a kustomization's own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: llm-d-preflight-checks
    files:
      - llm-d-preflight-checks.py=preflight.py
