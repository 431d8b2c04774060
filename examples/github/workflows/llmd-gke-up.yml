# Applies the stack file on merge. It succeeds only when the gates find the cluster ready.
name: llmd-gke up

on:
  push:
    branches: [main]
    paths: [Pulumi.prod.yaml]
  workflow_dispatch:

permissions: {}

# An update is never cancelled half-way by the next one.
concurrency:
  group: llmd-gke-up
  cancel-in-progress: false

env:
  STACK_FILE: Pulumi.prod.yaml
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}

jobs:
  up:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    # Give this environment required reviewers to have a person approve each update.
    environment: llmd-gke
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/llmd-gke
        with:
          package: ${{ vars.LLMD_GKE_PACKAGE }}
          workload-identity-provider: ${{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service-account: ${{ vars.GCP_DEPLOY_SERVICE_ACCOUNT }}
      - name: Up
        shell: bash
        run: llmd-gke up "$STACK_FILE" --yes --out evidence 2>&1 | tee up.log
      - name: Summarise
        if: always()
        run: if [ -f evidence/report.md ]; then cat evidence/report.md >> "$GITHUB_STEP_SUMMARY"; fi
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evidence-${{ github.run_attempt }}
          path: |
            evidence/
            up.log
