#!/usr/bin/env bash
# Records the golden ledger of a new format version with build/default: record.sh VERSION.
# That of a released version is never recorded again.
set -euo pipefail
golden=$(realpath "$(dirname "$0")")
root=$golden/../..
name=$golden/version-${1:?usage: record.sh VERSION}

# Everything is copied, so that the ledger names no path of the checkout, and no file that a reader has.
work=$(mktemp -d /tmp/golden.XXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root"/build/default/{bin,lib,sim} "$root/python/cudaledger" "$golden"/{everything.py,native.c} .
cp -r "$root/include" .
cc -g -O1 -shared -fPIC -Iinclude native.c sim/libcuda.so.1 -o native.so

env -i LD_LIBRARY_PATH="$work/sim" RANK=1 LOCAL_RANK=0 WORLD_SIZE=2 SLURM_JOB_ID=7 CUDASIM_OTHERS_MIB=300 \
  bin/cudaledger run --host-heap --heap-interval 1M -o ledgers -- /usr/bin/python3 everything.py || true
cp ledgers/*.ledger golden.ledger
gzip -9n <golden.ledger >"$name.ledger.gz"
mkdir empty
bin/cudaledger report --format json --list --all --sysroot empty golden.ledger >"$name.json"
