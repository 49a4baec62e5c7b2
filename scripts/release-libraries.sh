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
compiled=(zlib libzstd xz-utils libunwind libiberty abseil fmtlib)
headers_only=(libcli11-dev nlohmann-json3-dev libprotozero-dev)

wanted="${compiled[*]} ${headers_only[*]}"
if [[ ! -e $downloads/.complete || $(<"$downloads/.complete") != "$wanted" ]]; then
  rm -rf "$downloads"/{sources,headers}
  apt_download "$downloads/sources" source "$(apt_suite) main" "${compiled[@]}"
  apt_download "$downloads/headers" "$(dpkg --print-architecture)" "$(apt_suite) main" "${headers_only[@]}"
  echo "$wanted" >"$downloads/.complete"
fi
mkdir -p "$prefix"/{lib,include} "$licences" "$RELEASE_FOLDER/sources"

export PATH=$RELEASE_FOLDER/compilers/bin:$PATH
export CC=$target-gcc CXX=$target-g++ AR=$target-ar RANLIB=$target-ranlib
# Today's compiler finds things to warn about in these releases.
export CFLAGS="-O2 -fPIC -w -fpermissive" CPPFLAGS=-I$prefix/include LDFLAGS=-L$prefix/lib
export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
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

build_libzstd() {
  make -C lib install-{static,includes,pc} PREFIX="$prefix" LIBDIR="$prefix/lib" ZSTD_LEGACY_SUPPORT=0
}

build_xz-utils() {
  ./configure --host="$target" --prefix="$prefix" --disable-{shared,nls,encoders,threads}
  make -C src/liblzma install
}

build_libiberty() {
  (cd libiberty && ./configure --host="$target" --prefix="$prefix" && make)
  cp libiberty/libiberty.a "$prefix/lib"
  install -D -t "$prefix/include/libiberty" include/{ansidecl,demangle,libiberty}.h
}

# Without the functions that C++ exceptions use, which must stay libgcc's.
build_libunwind() {
  ./configure --host="$target" --prefix="$prefix" --enable-static \
    --disable-{shared,cxx-exceptions,setjmp,ptrace,coredump,tests,documentation,minidebuginfo,zlibdebuginfo}
  make install
}

# A library's licence is copied last, so it also shows that this version has been built.
for name in "${compiled[@]}"; do
  source=$RELEASE_FOLDER/sources/$name
  description=$(echo "$downloads/sources/${name}"_*.dsc)
  licence=$licences/$(basename "$description" .dsc).copyright
  [[ ! -e $licence ]] || continue
  say "Building $name for $RELEASE_PROCESSOR; the log is $source.log"
  rm -rf "$source" "$licences/${name}"_*
  (
    dpkg-source --no-copy --extract "$description" "$source"
    cd "$source"
    "build_$name"
  ) >"$source.log" 2>&1
  cp "$source/debian/copyright" "$licence"
done
if [[ ! -e $licences/$(basename "$downloads"/elfutils/elfutils_*.dsc .dsc).copyright ]]; then
  rm -f "$licences"/elfutils_*
  scripts/elfutils.sh "$prefix" "$downloads/elfutils" --host="$target" CFLAGS="$CFLAGS"
  cp "$prefix/share/doc/elfutils/copyright" "$licences/$(basename "$downloads"/elfutils/elfutils_*.dsc .dsc).copyright"
fi
for package in "$downloads"/headers/*.deb; do
  dpkg-deb --extract "$package" "$prefix/.."
  name=$(dpkg-deb --field "$package" Package)
  cp "$prefix/share/doc/$name/copyright" "$licences/${name}_$(dpkg-deb --field "$package" Version).copyright"
done
# Debian's copyright files refer to these.
cp /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2.1,LGPL-3} "$licences"
cp "$RELEASE_FOLDER"/compilers/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION "$licences/libstdc++.exception"
