# Says in one comment what a pull request does to the cluster, and fails if GPU nodes would be lost.
name: llmd-gke preview

on:
  pull_request:
    paths: [Pulumi.prod.yaml, .github/**]

permissions: {}

concurrency:
  group: llmd-gke-preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  STACK_FILE: Pulumi.prod.yaml
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}

jobs:
  preview:
    # A pull request from a fork gets no identity token.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/llmd-gke
        with:
          package: ${{ vars.LLMD_GKE_PACKAGE }}
          workload-identity-provider: ${{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service-account: ${{ vars.GCP_PREVIEW_SERVICE_ACCOUNT }}
      - name: Preview
        shell: bash
        run: |
          mkdir -p evidence
          llmd-gke preview "$STACK_FILE" --markdown 2>&1 > evidence/preview.md | tee evidence/preview.log
      # Also after a failure, so that an earlier all-clear never stays on the pull request.
      - name: Comment
        if: ${{ !cancelled() }}
        uses: actions/github-script@v8
        with:
          script: |
            const fs = require("node:fs");
            const file = "evidence/preview.md";
            const review = (fs.existsSync(file) && fs.readFileSync(file, "utf8")) || "## ❌ The preview did not run";
            const { repo, runId, serverUrl, payload: { pull_request: pull } } = context;
            const marker = `<!-- llmd-gke preview of ${process.env.STACK_FILE} -->`;
            const run = `${serverUrl}/${repo.owner}/${repo.repo}/actions/runs/${runId}`;
            const body = `${marker}\n${review}\n\nFor ${pull.head.sha}. [The run and its log](${run}).`;

            const { issues } = github.rest;
            const comments = await github.paginate(issues.listComments, { ...repo, issue_number: pull.number });
            const earlier = comments.find((c) => c.user?.login === "github-actions[bot]" && c.body?.startsWith(marker));
            if (earlier) await issues.updateComment({ ...repo, comment_id: earlier.id, body });
            else await issues.createComment({ ...repo, issue_number: pull.number, body });
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evidence-${{ github.run_attempt }}
          path: evidence/
