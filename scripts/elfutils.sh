#!/usr/bin/env bash
# Builds elfutils' libdw and libelf as static libraries in PREFIX, from the source of a recent Debian or Ubuntu.
#
#   scripts/elfutils.sh PREFIX DOWNLOADS [configure options]
#
# The source package is kept in DOWNLOADS. The compiler must find zlib, zstd and liblzma.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

[[ $# -ge 2 ]] || die "usage: elfutils.sh PREFIX DOWNLOADS [configure options]"
prefix=$(realpath -m "$1")
downloads=$(realpath -m "$2")
shift 2

if [[ ! -e $downloads/.complete ]]; then
  suite=trixie
  if grep -qi ubuntu /etc/os-release; then suite=resolute; fi
  say "Downloading the source of elfutils ($suite) from this machine's apt mirror"
  apt_download "$downloads" source "$suite main" elfutils || die "could not download the source of elfutils"
  touch "$downloads/.complete"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
say "Building elfutils into $prefix"
build() {
  dpkg-source --no-copy --extract "$downloads"/elfutils_*.dsc "$work/source" && cd "$work/source" &&
    ./configure --disable-{nls,debuginfod,libdebuginfod,symbol-versioning,demangler,dependency-tracking} \
      --with-{zstd,lzma} --without-bzlib CFLAGS="-O2 -fPIC -w" "$@" || return
  # Only the archives. The shared libraries would compile everything a second time.
  local folder
  for folder in lib/libeu libelf/libelf libcpu/libcpu backends/libebl_backends libebl/libebl libdwelf/libdwelf \
    libdwfl/libdwfl libdw/libdw; do
    make -j"$(nproc)" -C "${folder%/*}" "${folder#*/}.a" || return
  done
}
build "$@" >"$work/log" 2>&1 || {
  tail -n 20 "$work/log" >&2
  die "could not build elfutils"
}

install -D -m 644 -t "$prefix/include" libelf/{libelf,gelf}.h libdw/dwarf.h
install -D -m 644 -t "$prefix/include/elfutils" libdw/libdw.h libdwelf/libdwelf.h libdwfl/libdwfl.h version.h
install -D -m 644 debian/copyright "$prefix/share/doc/elfutils/copyright"
# libdw.a comes last, since the build takes it as the sign that all is there.
install -D -m 644 -t "$prefix/lib" lib/libeu.a libelf/libelf.a libdw/libdw.a
