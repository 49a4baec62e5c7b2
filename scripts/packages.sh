# shellcheck shell=bash
# Functions that fetch packages through the machine's own apt and conda settings, for the other scripts.

say() { printf '==> %s\n' "$*"; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# install_missing PACKAGE...
install_missing() {
  if ! has apt-get; then
    say "This is not Debian or Ubuntu, so nothing is installed. The build needs the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  [[ $EUID -eq 0 ]] || has sudo || die "there is no sudo. As root, run: apt-get install ${missing[*]}"
  say "Installing with apt-get: ${missing[*]}"
  # One unreachable third-party source fails the update, though the others are enough.
  as_root apt-get update -qq || say "apt-get update failed; going on with the package lists as they are"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "${missing[@]}" >/dev/null
}

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# conda_install FOLDER [OPTION...] PACKAGE...
conda_install() {
  # Not --quiet, with which micromamba does not say why it failed.
  "$(conda_client)" create --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null
}

# conda_unpack FOLDER PACKAGE...: just these packages, without what they depend on.
conda_unpack() {
  local folder=$1
  shift
  say "Unpacking from conda-forge: $*"
  conda_install "$folder" --no-deps "$@"
}

apt_suite() { sed -n 's/^\(UBUNTU\|VERSION\)_CODENAME=//p' /etc/os-release | tail -n 1; }

# Prints the address of the distribution's main archive, as this machine's apt is set to reach it.
apt_mirror() {
  # shellcheck disable=SC2016 # apt expands the field.
  apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(apt_suite)" 'Component: main' |
    sed -n 1p
}

# apt_download FOLDER ARCHITECTURE 'SUITE COMPONENT...' PACKAGE...
# Saves the packages' files in FOLDER; the architecture may be "source". It keeps its package lists there too, so it
# needs no root and leaves the machine's apt as it was. Signatures are checked against the distribution's keys.
apt_download() {
  local folder=$1 architecture=$2 suite=$3 mirror keys
  shift 3
  mirror=$(apt_mirror)
  [[ -n $mirror ]] || return 1
  keys=/usr/share/keyrings/ubuntu-archive-keyring.gpg
  grep -qi ubuntu /etc/os-release || keys=/usr/share/keyrings/debian-archive-keyring.gpg
  mkdir -p "$folder/lists/partial"
  local type=deb fetch=(download)
  [[ $architecture != source ]] || type=deb-src fetch=(source --download-only) architecture=$(dpkg --print-architecture)
  echo "$type [arch=$architecture signed-by=$keys] $mirror $suite" >"$folder/sources.list"
  local options=(-qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$folder/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$folder"
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o Acquire::Languages=none)
  # apt downloads as a user of its own, who has to reach the folder.
  chmod a+rx "$folder"
  [[ $EUID -ne 0 ]] || chown _apt "$folder"
  apt-get "${options[@]}" update && (cd "$folder" && apt-get "${options[@]}" "${fetch[@]}" "$@")
}
