#!/usr/bin/env bash
# Installs NIXL and the Python linters in a virtual environment in the user's cache, and prints its folder.
set -euo pipefail

requirements="$(cd "$(dirname "$0")/.." && pwd)/python/requirements.txt"
venv="${XDG_CACHE_HOME:-$HOME/.cache}/llmd-gke/python"

if ! cmp -s "$requirements" "$venv/installed.txt" || ! "$venv/bin/python" -c '' 2>/dev/null; then
  if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    echo "Python 3.10 or later is needed, with its venv module (Debian: python3-venv)." >&2
    exit 1
  fi
  python3 -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps -r "$requirements" >&2
  cp "$requirements" "$venv/installed.txt"
fi
echo "$venv"
