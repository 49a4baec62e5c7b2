#!/usr/bin/env bash
# Puts the CUDA headers that the build needs into FOLDER/include, without installing a toolkit or a driver.
#
#   scripts/cuda-headers.sh FOLDER [12.0]
#
# With 12.0 it takes the oldest headers that the build supports, which only conda-forge has everywhere.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

[[ $# -eq 1 || ($# -eq 2 && $2 == 12.0) ]] || die "usage: cuda-headers.sh FOLDER [12.0]"
folder=$1
version=${2:-}
[[ ! -e $folder/include/cudaTypedefs.h ]] || exit 0

work=$(mktemp -d "${TMPDIR:-/var/tmp}/cuda-headers.XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod a+rx "$work"

from_conda() {
  conda_client >/dev/null || return 1
  # CUDA 12, because the examples then run on the drivers of CUDA 12 and 13 alike.
  local runtime=(cuda-cudart-dev_linux-64=12.9 cuda-crt-dev_linux-64=12.9)
  [[ -z $version ]] || runtime=(cuda-cudart-dev_linux-64=12.0 cuda-nvcc-dev_linux-64=12.0)
  # Apart, since cuFFT's header suits every CUDA 12, while its package insists on one.
  conda_unpack "$work/conda-runtime" "${runtime[@]}" && conda_unpack "$work/conda-cufft" libcufft-dev=11 &&
    cp -RL "$work"/conda-*/targets/*/include "$work"
}

# Debian 12 and Ubuntu 22.04 have only CUDA 11, so the package always comes from the release after those.
from_apt() {
  [[ -z $version ]] && has apt-get || return 1
  local suite='trixie non-free'
  if grep -qi ubuntu /etc/os-release; then suite='noble multiverse'; fi
  say "Downloading nvidia-cuda-dev ($suite) from this machine's apt mirror, to keep only its headers."
  say "It is 750 MB or more. With a working micromamba, mamba or conda on the PATH, 1 MB would do."
  apt_download "$work/apt" "$(dpkg --print-architecture)" "$suite" nvidia-cuda-dev || return 1
  dpkg-deb --fsys-tarfile "$work"/apt/nvidia-cuda-dev_*.deb | tar -x -C "$work" --strip-components=2 ./usr/include
}

say "Fetching the CUDA ${version:+$version }headers into $folder. NVIDIA's CUDA licence applies to them."
from_conda || from_apt || die "could not fetch the CUDA headers. Put micromamba, mamba or conda on the PATH," \
  "or install CUDA Toolkit 12 or 13 and set CUDA_HOME to its folder; then run this again."
mkdir -p "$folder"
rm -rf "${folder:?}/include"
mv "$work/include" "$folder"
