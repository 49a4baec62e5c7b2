#!/usr/bin/env bash
# Installs the interpreters that Python frames are tested on, from conda-forge into build/pythons.
#
#   scripts/pythons.sh [VERSION...]      such as 3.12, or 3.14t for the free-threaded build (default: all)
#   scripts/pythons.sh --missing         only say which the tests will skip
#
# They take libffi and zlib from this machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

versions=(3.8 3.9 3.10 3.11 3.12 3.13 3.14 3.14t)
folder=$PWD/build/pythons

if [[ ${1:-} == --missing ]]; then
  missing=()
  for version in "${versions[@]}"; do
    PATH=$folder/$version/bin:/usr/bin:/usr/local/bin has "python$version" || missing+=("$version")
  done
  [[ ${#missing[@]} -eq 0 ]] || say "Python frames are not tested on ${missing[*]}; scripts/pythons.sh installs them"
  exit 0
fi

conda_client >/dev/null || die "this needs micromamba, mamba or conda"
[[ $# -eq 0 ]] || versions=("$@")
for version in "${versions[@]}"; do
  [[ ! -x $folder/$version/bin/python$version ]] || continue
  case $version in
    3.8 | 3.9 | 3.1[012]) build='*_cpython' ;;
    *) build="*_cp${version/./}" ;;
  esac
  conda_unpack "$folder/$version" "python=${version%t}=$build"
done
