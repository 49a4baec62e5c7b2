#!/usr/bin/env bash
# Measures what cudaledger costs, beside no tool and its peers. See --help and docs/performance.md.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
PYTHONPATH=$root/tests${PYTHONPATH:+:$PYTHONPATH} exec python3 -B -m benchmarks "$@"
