#!/bin/sh
# Installs iperf3 and QEMU, and builds a small guest with Debian's kernel, Soft-RoCE and perftest, so that tests can
# run real RDMA on a host that has none. Prints the folder that holds the guest. The host's own kernel is left alone.
set -eu

packages="qemu-system-x86 busybox-static cpio kmod iproute2 perftest ibverbs-providers iperf3"
modules="crc32_generic dummy rdma_rxe ib_uverbs rdma_ucm"
# The shell and utilities are those of the probe images, not BusyBox's.
programs="dash timeout grep cat readlink mktemp sleep rm rdma ib_write_bw ib_read_bw ib_send_bw ib_write_lat ib_read_lat"
cache="${LLMD_GKE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/llmd-gke}"
guest="$cache/softroce-$(echo "$packages $modules $programs" | cksum | cut -d' ' -f1)"
PATH="$PATH:/usr/sbin:/sbin"

if [ -f "$guest/initramfs.cpio" ] && command -v qemu-system-x86_64 >/dev/null && command -v iperf3 >/dev/null; then
  echo "$guest"
  exit 0
fi
if [ "${1:-}" = --find ]; then
  echo "The Soft-RoCE guest is not installed. Run make setup." >&2
  exit 1
fi
if ! grep -qx ID=debian /etc/os-release 2>/dev/null || [ "$(uname -m)" != x86_64 ]; then
  echo "The RDMA tests are built from Debian's amd64 packages: run make setup on Debian, or in a debian:12 container." >&2
  exit 1
fi

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Copies a file to the same path in the guest, with the libraries that it loads.
copy() {
  for file in "$1" $(ldd "$1" 2>/dev/null | grep -o '/[^ ]*'); do
    mkdir -p "$root$(dirname "$file")"
    cp -L "$file" "$root$file"
  done
}

echo "Installing QEMU, perftest and iperf3" >&2
as_root apt-get update -qq >&2
# shellcheck disable=SC2086 # a list of words
as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends \
  $packages >&2

echo "Building the Soft-RoCE guest" >&2
mkdir -p "$cache"
work=$(mktemp -d "$cache/softroce-build.XXXXXX")
trap 'rm -rf "$work"' EXIT
root="$work/root"
cd "$work"

kernel_package=$(apt-cache depends linux-image-amd64 | grep -o 'linux-image-[0-9][^ ]*' | head -n 1)
release=${kernel_package#linux-image-}
apt-get download -qq "$kernel_package" >&2
dpkg-deb -x ./*.deb kernel
[ -e kernel/lib ] || ln -s usr/lib kernel/lib
depmod -b kernel "$release"

mkdir -p out "$root/modules" "$root/busybox" "$root/proc" "$root/sys" "$root/dev" "$root/tmp" "$root/bin"
for module in $modules; do
  modprobe -d "$work/kernel" -S "$release" --show-depends "$module" | grep '^insmod' | while read -r _ file _; do
    cp "$file" "$root/modules/"
    basename "$file" >>"$root/modules/order"
  done
done
for program in $programs; do copy "$(command -v "$program")"; done
copy /etc/libibverbs.d/rxe.driver
copy "$(dpkg -L ibverbs-providers | grep librxe)"
cp "$(command -v busybox)" "$root/busybox/busybox"
ln -s "$(command -v dash)" "$root/bin/sh"

cp "kernel/boot/vmlinuz-$release" out/vmlinuz
(cd "$root" && find . | cpio -o -H newc --quiet) >out/initramfs.cpio
rm -rf "$guest"
mv out "$guest"
echo "$guest"
