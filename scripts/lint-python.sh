#!/usr/bin/env bash
set -euo pipefail

cd "$(dirname "$0")/../python"
venv="$(../scripts/install-python.sh)"
"$venv/bin/ruff" format --check .
"$venv/bin/ruff" check .
"$venv/bin/mypy" .
