#!/usr/bin/env bash
# Makes sure of a Chromium, in which the HTML report is tested, and links it into .tools/bin.
set -euo pipefail

bin="$(cd "$(dirname "$0")/.." && pwd)/.tools/bin"
rm -f "$bin/chromium"

find_chromium() {
  command -v "${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome
}

if ! find_chromium >/dev/null; then
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "The tests need Chromium: install it (Debian: sudo apt-get install chromium), or set CHROMIUM to its path." >&2
    exit 1
  fi
  echo "Installing Chromium" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi

found="$(find_chromium)"
mkdir -p "$bin"
ln -s "$found" "$bin/chromium"
