#!/usr/bin/env bash
# Cross-builds the preload for aarch64 on Debian and runs its tests under qemu-user.
#
#   scripts/test-aarch64.sh [cmake options]
#
# The analyzer in build/default reads the ledgers, so run scripts/test.sh first.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

[[ -x build/default/bin/cudaledger ]] || die "build/default has no analyzer. Run scripts/test.sh first."
install_missing g++-aarch64-linux-gnu qemu-user
scripts/arm64-sysroot.sh

say "Building and testing for aarch64"
cmake --preset aarch64 --log-level=WARNING "$@" >/dev/null
cmake --build --preset aarch64 --parallel "$(nproc)"
ctest --preset aarch64 --parallel "$(nproc)"
