#!/usr/bin/env bash
# Runs the scenarios, built with nvcc, and the frameworks' programs on the real GPU; without one, skips them.
# Leave the GPU to it: one test measures how the use of the whole device drifts.
#
#   scripts/gpu-test.sh [PREFIX] [pytest options]
#
# PREFIX is an install prefix or a build tree (default: build/default). A build tree also has the examples
# and the programs for the listener and the heap. Useful options:
#   -k core/ --builds=static               fewer scenarios
#   --cuda-include=DIR --cuda-lib=DIR      another CUDA runtime (or SCENARIO_CUDA_INCLUDE, SCENARIO_CUDA_LIB)
#   --without-preload                      only check that each scenario runs to its end
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
prefix=$root/build/default
if [[ $# -gt 0 && $1 != -* ]]; then
  prefix=$1
  shift
fi

export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

e2e=$root/tests/e2e
modules=("$e2e"/{tracking/test_scenarios,python/test_frameworks,python/test_real_caches,jobs/test_real_launchers}.py
  "$e2e"/{attach/test_real_attach,holders/test_real_holders,memory/test_memory_breakdown,reports/test_explanations}.py)
[[ ! -d $prefix/examples ]] ||
  modules+=("$e2e"/{reports/test_examples,memory/test_heap_growth,api/test_gtest_listener}.py)

for python in python3 /usr/bin/python3; do
  if "$python" -c 'import pytest' 2>/dev/null; then
    exec "$python" -m pytest "${modules[@]}" -q -p no:cacheprovider --gpu --prefix="$prefix" \
      --build-dir="$prefix" "$@"
  fi
done
echo "gpu-test.sh: no python3 here has pytest. Install python3-pytest." >&2
exit 2
