#!/usr/bin/env bash
# Checks the format and lint of the C++, Python and shell files. clang-tidy needs build/default configured.
#
#   scripts/lint.sh [C++ files]
#
# With files named, clang-tidy looks at only those.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_missing git clang-format clang-tidy mypy python3-pytest shellcheck
export PATH=$PATH:$PWD/build/ruff/bin
if ! has ruff; then
  conda_client >/dev/null || die "ruff is not on the PATH. Install it, or micromamba, mamba or conda to fetch it."
  conda_unpack "$PWD/build/ruff" ruff=0.16
fi

failed=()
check() {
  say "$1"
  "${@:2}" || failed+=("$1")
}

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

# What the build compiles several times with other options is checked once.
tidy() {
  local folder=build/tidy
  mkdir -p $folder
  python3 - build/default/compile_commands.json $folder/compile_commands.json >$folder/sources <<'PYTHON' || return
import json, sys
units = {unit["file"]: unit for unit in reversed(json.load(open(sys.argv[1]))) if unit["file"].endswith(".cc")}
json.dump(list(units.values()), open(sys.argv[2], "w"))
print(*sorted(units), sep="\n")
PYTHON
  [[ $# -eq 0 ]] || printf '%s\n' "$@" >$folder/sources
  xargs -d '\n' -a $folder/sources -P "$(nproc)" -n 1 clang-tidy -p $folder --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error 2>&1 | sed '/ warnings\? generated\.$/d'
}

mapfile -t cpp < <(files '*.cc' '*.h' '*.cu')
mapfile -t shell < <(files '*.sh' .ci/run)
check clang-format clang-format --dry-run --Werror "${cpp[@]}"
check "ruff check" ruff check --quiet
check "ruff format" ruff format --diff --quiet
check mypy mypy
check shellcheck shellcheck --external-sources "${shell[@]}"
check clang-tidy tidy "$@"
[[ ${#failed[@]} -eq 0 ]] || die "these checks failed: ${failed[*]}"
