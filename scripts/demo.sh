#!/usr/bin/env bash
# Sets up this machine, builds cudaledger and shows its report on a test suite that leaks a context per test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

scripts/setup.sh --demo
say "Building"
cmake --build --preset default --parallel "$(nproc)" --target cudaledger_preload cudaledger contexts_per_test

build=$PWD/build/default
example=$build/examples/contexts_per_test
settings=("LD_PRELOAD=$build/lib/libcudaledger.so")
# The example's own correct mode tells whether the driver can run it, which nvidia-smi does not.
if "$example" --fixed --gtest_filter='*/0' >/dev/null 2>&1; then
  say "Running on this machine's GPU"
else
  say "No usable GPU was found, so this runs on the simulated driver, set to have room for 25 contexts"
  settings+=("LD_LIBRARY_PATH=$build/sim" CUDASIM_MAX_CONTEXTS=25)
fi

say "${settings[*]} $example"
# GoogleTest ends with 1 since its listener fails each test that leaks.
env "${settings[@]}" "$example" --gtest_brief=1 | sed -n '/^\[ *\(PASSED\|=*\) *\]/p' || [[ $? -eq 1 ]]
say "examples/contexts_per_test has the source. With --fixed, the same command reports nothing."
