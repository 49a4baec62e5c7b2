#!/usr/bin/env bash
# Installs the interpreters that Python frames are tested on, from conda-forge into build/pythons.
#
#   scripts/pythons.sh [VERSION...]      such as 3.12, or 3.14t for the free-threaded build
#
# They take libffi and zlib from this machine. The tests skip a version that is missing, and say so.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

conda_client >/dev/null || die "this needs micromamba, mamba or conda"
[[ $# -gt 0 ]] || set -- 3.8 3.9 3.10 3.11 3.12 3.13 3.14 3.14t
for version; do
  folder=$PWD/build/pythons/$version
  [[ ! -x $folder/bin/python$version ]] || continue
  case $version in
    3.8 | 3.9 | 3.1[012]) build='*_cpython' ;;
    *) build="*_cp${version/./}" ;;
  esac
  conda_unpack "$folder" "python=${version%t}=$build"
done
