# shellcheck shell=bash
# What scripts/release and scripts/package share.

# shellcheck disable=SC2034 # the scripts use it
MANUAL=(README.md CHANGELOG.md LICENSE docs skills)

project_version() { sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml"; }

# build_programs PROFILE FOLDER: builds the three programs for this machine, and copies them there.
build_programs() {
  say "Building the programs"
  cargo build --locked --workspace --profile "$1"
  mkdir -p "$2"
  cp "target/${1/dev/debug}"/hashpower-{mcp,sandbox,executor} "$2"
}

# Writes FILE.sha256 beside FILE.
write_checksum() (
  cd "$(dirname "$1")" || exit
  if have sha256sum; then sha256sum "${1##*/}"; else shasum -a 256 "${1##*/}"; fi >"${1##*/}.sha256"
)
