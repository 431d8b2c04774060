#!/usr/bin/env bash
# Links a fit Node.js into .tools/bin, and writes the llmd-gke launcher there. Installs one if the machine's is too old.
set -euo pipefail

version=22.22.3
root="$(cd "$(dirname "$0")/.." && pwd)"
bin="$root/.tools/bin"
prefix="${LLMD_GKE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/llmd-gke}/conda/nodejs-$version"

# Prints the real path of the given node, if it is 22.22 or later.
fit() {
  "$1" -e 'const [major, minor] = process.versions.node.split(".").map(Number);
    if (major * 1000 + minor < 22022) process.exit(1);
    console.log(process.execPath)' 2>/dev/null
}

install_node() {
  local installer
  if ! installer="$(command -v micromamba || command -v mamba || command -v conda)"; then
    echo "Node.js 22.22 or later is needed: install it (https://nodejs.org), or install micromamba" \
      "(https://mamba.readthedocs.io), which the sandbox's other tools come from too." >&2
    exit 1
  fi
  echo "Installing Node.js $version" >&2
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "nodejs=$version" >&2
  touch "$prefix/.installed"
}

if ! node="$(fit node)"; then
  [ -e "$prefix/.installed" ] || install_node
  node="$prefix/bin/node"
fi

mkdir -p "$bin"
for name in node npm npx; do
  if [ -e "$(dirname "$node")/$name" ]; then ln -sf "$(dirname "$node")/$name" "$bin/$name"; fi
done

cat >"$bin/llmd-gke.new" <<'LAUNCHER'
#!/bin/sh
bin="$(dirname "$(readlink -f "$0")")"
exec "$bin/node" "$bin/../../dist/cli/main.js" "$@"
LAUNCHER
chmod +x "$bin/llmd-gke.new"
mv "$bin/llmd-gke.new" "$bin/llmd-gke"
