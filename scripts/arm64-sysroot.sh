#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries into build/arm64-sysroot, which stands in for a board's file system.
#
#   scripts/arm64-sysroot.sh [more packages]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

sysroot=$PWD/build/arm64-sysroot
[[ ! -d $sysroot || $# -gt 0 ]] || exit 0
packages=(libc6 libgcc-s1 libstdc++6 libunwind8 libunwind-dev liblzma5 zlib1g "$@")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
say "Unpacking into $sysroot, for arm64: ${packages[*]}"
apt_download "$work" arm64 "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) main" "${packages[@]}" ||
  die "this machine's apt mirror has no arm64 packages. Debian's do; Ubuntu keeps them on another mirror."
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/root"; done

# Links must not lead out of the sysroot.
find "$work/root" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$work/root$(readlink "$link")" "$link"
done
[[ -e $work/root/lib ]] || ln -s usr/lib "$work/root/lib"
mkdir -p "$sysroot"
cp -a "$work/root/." "$sysroot"
