#!/usr/bin/env bash
# Sets up this machine, builds everything into build/default and runs the tests, none of which needs a GPU.
#
#   scripts/test.sh [cmake options]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

scripts/setup.sh "$@"
say "Building"
cmake --build --preset default --parallel "$(nproc)"
scripts/pythons.sh --missing
say "Testing"
ctest --preset default --parallel "$(nproc)"
