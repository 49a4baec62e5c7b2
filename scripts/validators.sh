#!/usr/bin/env bash
# Installs what some tests need: a browser, each report format's own reader, llvm-dwp and libdebuginfod.
#
#   scripts/validators.sh
#
# Without them those tests are skipped, unless CUDALEDGER_TEST_REQUIRE_VALIDATORS is set.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

packages=(chromium chromium-driver python3-selenium golang-go libdevel-nytprof-perl python3-junitparser
  python3-jsonschema libdebuginfod1 llvm)
has npm || packages+=(npm)
install_missing "${packages[@]}"

folder=$PWD/build/validators
mkdir -p "$folder"
# Unpacked only, since installing the package would start a server.
if [[ ! -x $folder/promtool ]]; then
  say "Unpacking promtool"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  apt_download "$scratch" "$(dpkg --print-architecture)" "$(apt_suite) main" prometheus
  dpkg-deb --fsys-tarfile "$scratch"/prometheus_*.deb | tar -x -C "$folder" --strip-components=3 ./usr/bin/promtool
fi
if [[ ! -d $folder/node_modules/@paulirish/trace_engine ]]; then
  say "Installing Chrome's trace parser with npm"
  npm install --prefix "$folder" --silent --no-audit --no-fund --ignore-scripts @paulirish/trace_engine@0.0.71
fi
