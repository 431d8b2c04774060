# Measures the running cluster every day, since GKE replaces nodes when nobody runs Pulumi. Busy nodes are never loaded.
name: llmd-gke check

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: llmd-gke-check
  cancel-in-progress: false

env:
  STACK_FILE: Pulumi.prod.yaml

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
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
          service-account: ${{ vars.GCP_CHECK_SERVICE_ACCOUNT }}
      - name: Get the cluster's kubeconfig
        env:
          CLUSTER: ${{ vars.GKE_CLUSTER }}
          LOCATION: ${{ vars.GKE_LOCATION }}
          PROJECT: ${{ vars.GCP_PROJECT }}
        run: gcloud container clusters get-credentials "$CLUSTER" --location "$LOCATION" --project "$PROJECT"
      - name: Check
        run: llmd-gke check --stack "$STACK_FILE" --out evidence
      - name: Summarise
        if: always()
        run: if [ -f evidence/report.md ]; then cat evidence/report.md >> "$GITHUB_STEP_SUMMARY"; fi
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evidence-${{ github.run_attempt }}
          path: evidence/
