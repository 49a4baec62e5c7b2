#!/usr/bin/env bash
# Installs what the build needs and this machine lacks, then configures build/default.
#
#   scripts/setup.sh [--demo] [cmake options]
#
# --demo leaves out the packages that only the tests need.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

packages=(g++ cmake ninja-build pkg-config libunwind-dev libdw-dev libelf-dev zlib1g-dev libabsl-dev libfmt-dev
  libcli11-dev nlohmann-json3-dev libprotozero-dev libiberty-dev libgtest-dev libgmock-dev)
if [[ ${1:-} == --demo ]]; then
  shift
else
  packages+=(python3-pytest libjemalloc2 libtcmalloc-minimal4 strace libbenchmark-dev python3-greenlet python3-ipykernel
    dwz)
fi
install_missing "${packages[@]}"

# An older elfutils reads neither zstd sections nor .dwp files.
if has apt-get && [[ ! -e build/elfutils/lib/libdw.a ]] && ! pkg-config --atleast-version=0.191 libdw; then
  install_missing dpkg-dev make m4 libzstd-dev liblzma-dev
  scripts/elfutils.sh build/elfutils build/downloads/elfutils ||
    say "Going on with this machine's elfutils. Reports will say which debug info it cannot read."
fi

cmake -P cmake/CudaHeaders.cmake 2>/dev/null || scripts/cuda-headers.sh build/cuda-headers

say "Configuring build/default"
cmake --preset default --log-level=WARNING "$@" >/dev/null
