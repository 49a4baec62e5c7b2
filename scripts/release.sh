#!/usr/bin/env bash
# Makes the release archives, .deb packages and wheels in build/dist, on x86-64 Debian 12, and tests them.
#
#   scripts/release.sh [x86_64] [aarch64]
#
# It needs micromamba, mamba or conda. docs/internals.md says how the packages are built.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

[[ $# -gt 0 ]] || set -- x86_64 aarch64
for processor; do
  [[ $processor =~ ^(x86_64|aarch64)$ ]] || die "$processor is neither x86_64 nor aarch64"
done
conda_client >/dev/null || die "the compilers come from conda-forge. Put micromamba, mamba or conda on the PATH."
install_missing gcc cmake ninja-build dpkg-dev make m4 pkg-config dwz qemu-user python3-pytest python3-venv
cmake -P cmake/CudaHeaders.cmake 2>/dev/null || scripts/cuda-headers.sh build/cuda-headers

dist=$PWD/build/dist
tools=$PWD/build/wheel-tools
if [[ ! -x $tools/bin/auditwheel ]]; then
  say "Installing the tools for wheels from conda-forge"
  conda_install "$tools" python=3.12 pip "scikit-build-core>=0.11" "auditwheel>=6.3" patchelf
fi

for processor; do
  export RELEASE_PROCESSOR=$processor RELEASE_FOLDER=$PWD/build/release-$processor
  if [[ ! -d $RELEASE_FOLDER/compilers ]]; then
    say "Installing the compilers for $processor from conda-forge"
    platform=linux-${processor/x86_64/64}
    conda_install "$RELEASE_FOLDER/compilers" "gxx_impl_$platform=14.3" "sysroot_$platform=2.17"
    # Or the compiler would put its own folder into every program's search path.
    sed -i 's/%{!static:-rpath [^}]*}//' "$RELEASE_FOLDER"/compilers/lib/gcc/*/*/specs
  fi
  scripts/release-libraries.sh

  say "Building cudaledger for $processor"
  options=(-DCMAKE_TOOLCHAIN_FILE="$PWD/cmake/ReleaseToolchain.cmake" -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCUDALEDGER_LINK_LIBUNWIND=ON
    -DCUDALEDGER_ELFUTILS="$RELEASE_FOLDER/libraries/usr"
    -DCUDALEDGER_BUNDLED_LICENCES="$RELEASE_FOLDER/libraries/licences")
  # The wheel is built first, and the other packages are made of the same binaries.
  rm -rf "$RELEASE_FOLDER/wheel" "$dist"/*_"$processor".whl
  _PYTHON_HOST_PLATFORM=linux-$processor CMAKE_GENERATOR=Ninja "$tools/bin/python" -m pip wheel --quiet --no-deps \
    --no-build-isolation --no-index --wheel-dir "$RELEASE_FOLDER/wheel" -Cbuild-dir="$RELEASE_FOLDER/build" \
    -Ccmake.define.BUILD_TESTING=ON "${options[@]/#/-Ccmake.args=}" .
  PATH=$tools/bin:$PATH auditwheel repair --wheel-dir "$dist" "$RELEASE_FOLDER"/wheel/*.whl
  cmake --build "$RELEASE_FOLDER/build" --target cudasim_cuda cudasim_nvml scenario_core_runtime_calls_program_static
  cpack --config "$RELEASE_FOLDER/build/CPackConfig.cmake" -B "$dist"
done
rm -rf "$dist/_CPack_Packages"

# elfutils and libiberty are under the LGPL, so their source must be offered with the packages.
(cd build/downloads && tar -cf "$dist/cudaledger-third-party-sources.tar" --transform 's,.*/,./,' \
  {sources,elfutils}/*.{dsc,tar.*})

say "Testing the packages"
/usr/bin/python3 -m pytest tests/e2e/packaging/test_release.py -q --dist-dir="$dist" -k "$1 or ${2:-$1}"
if [[ " $* " == *" x86_64 "* ]]; then
  /usr/bin/python3 -m pytest tests/e2e/symbols/test_debug_formats.py -q --build-dir=build/release-x86_64/build
fi
