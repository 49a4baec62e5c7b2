#!/usr/bin/env bash
# For release.sh: builds Debian's sources of the libraries that a release links in, and gathers their licences.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

toolchain=$PWD/cmake/ReleaseToolchain.cmake
downloads=${RELEASE_FOLDER:?run scripts/release.sh instead}/../downloads
prefix=$RELEASE_FOLDER/libraries/usr
licences=$RELEASE_FOLDER/libraries/licences
target=$RELEASE_PROCESSOR-conda-linux-gnu
compiled=(zlib elfutils libunwind abseil fmtlib)
headers_only=(libcli11-dev nlohmann-json3-dev libprotozero-dev)

[[ ! -e $prefix/.complete ]] || exit 0
if [[ ! -e $downloads/.complete ]]; then
  apt_download "$downloads/sources" source "$(apt_suite) main" "${compiled[@]}"
  apt_download "$downloads/headers" "$(dpkg --print-architecture)" "$(apt_suite) main" "${headers_only[@]}"
  touch "$downloads/.complete"
fi
rm -rf "$RELEASE_FOLDER/libraries" "$RELEASE_FOLDER/sources"
mkdir -p "$prefix/lib" "$prefix/include/elfutils" "$licences" "$RELEASE_FOLDER/sources"

export PATH=$RELEASE_FOLDER/compilers/bin:$PATH
export CC=$target-gcc CXX=$target-g++ AR=$target-ar RANLIB=$target-ranlib
# Today's compiler finds things to warn about in these releases.
export CFLAGS="-O2 -fPIC -w -fpermissive" CPPFLAGS=-I$prefix/include LDFLAGS=-L$prefix/lib
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS

with_cmake() {
  cmake -GNinja -B built --toolchain "$toolchain" --install-prefix "$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20 -DCMAKE_POSITION_INDEPENDENT_CODE=ON "$@"
  cmake --build built --target install
}

build_zlib() { ./configure --static --prefix="$prefix" && make install; }
build_abseil() { with_cmake -DBUILD_TESTING=OFF; }
build_fmtlib() { with_cmake -DFMT_TEST=OFF -DFMT_DOC=OFF; }

build_elfutils() {
  ./configure --host="$target" --disable-{nls,debuginfod,libdebuginfod,symbol-versioning,demangler} \
    --without-{bzlib,lzma,zstd}
  for folder in lib libelf libcpu backends libebl libdwelf libdwfl libdw; do make -C $folder; done
  cp libelf/libelf.a libdw/libdw.a "$prefix/lib"
  cp libelf/{libelf,gelf}.h libdw/dwarf.h "$prefix/include"
  cp libdw/libdw.h libdwelf/libdwelf.h version.h "$prefix/include/elfutils"
}

# Without the functions that C++ exceptions use, which must stay libgcc's.
build_libunwind() {
  ./configure --host="$target" --prefix="$prefix" --enable-static \
    --disable-{shared,cxx-exceptions,setjmp,ptrace,coredump,tests,documentation,minidebuginfo,zlibdebuginfo}
  make install
}

for name in "${compiled[@]}"; do
  say "Building $name for $RELEASE_PROCESSOR; the log is $RELEASE_FOLDER/sources/$name.log"
  source=$RELEASE_FOLDER/sources/$name
  description=$(echo "$downloads/sources/${name}"_*.dsc)
  (
    dpkg-source --no-copy --extract "$description" "$source"
    cd "$source"
    "build_$name"
  ) >"$source.log" 2>&1
  cp "$source/debian/copyright" "$licences/$(basename "$description" .dsc).copyright"
done
for package in "$downloads"/headers/*.deb; do
  dpkg-deb --extract "$package" "$prefix/.."
  name=$(dpkg-deb --field "$package" Package)
  cp "$prefix/share/doc/$name/copyright" "$licences/${name}_$(dpkg-deb --field "$package" Version).copyright"
done
# Debian's copyright files refer to these.
cp /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2.1,LGPL-3} "$licences"
cp "$RELEASE_FOLDER"/compilers/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION "$licences/libstdc++.exception"
touch "$prefix/.complete"
