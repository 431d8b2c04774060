name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    # Debian as root, where `make setup` can install all that the tests need.
    container:
      image: node:22-bookworm
      options: --init
    timeout-minutes: 90
    env:
      LLMD_GKE_CACHE: /opt/llmd-gke-cache
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Let git read the checkout, which another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-go@v6
        with:
          go-version-file: sandbox/toolchain/go/engine/go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v5
        with:
          path: /opt/llmd-gke-cache
          key: tools-${{ runner.arch }}-${{ hashFiles('sandbox/toolchain/**', 'scripts/**') }}
          restore-keys: tools-${{ runner.arch }}-
      - run: .ci/run
