#!/usr/bin/env bash
# Checks the direction of includes, and the format and lint of the C++, Python and shell files.
# clang-tidy needs build/default configured.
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

mapfile -t cpp < <(files '*.cc' '*.h' '*.cu')
mapfile -t shell < <(files '*.sh' '*.bash' .ci/run)
check layers scripts/check_layers.py
check clang-format clang-format --dry-run --Werror "${cpp[@]}"
check "ruff check" ruff check --quiet
check "ruff format" ruff format --diff --quiet
check mypy mypy
check shellcheck shellcheck --external-sources "${shell[@]}"
check clang-tidy scripts/tidy.py build/default "$@"
[[ ${#failed[@]} -eq 0 ]] || die "these checks failed: ${failed[*]}"
