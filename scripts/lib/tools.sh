# shellcheck shell=bash
# Each need_* function puts a tool on PATH, installing it first if the machine has none that will do.

TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/hashpower-mcp
RUST_TO_INSTALL=1.96.0
CARGO_DENY_TO_INSTALL=0.19.0
DIST_TO_INSTALL=0.34.0
ACTIONLINT_TO_INSTALL=1.7.12
CODEX_TO_INSTALL=0.177.4
BINARYEN_TO_INSTALL=132.0.0
WASM_TARGET=wasm32-unknown-unknown

# micromamba's installer defines a shell function, which scripts do not inherit, and exports this path.
MICROMAMBA=${MAMBA_EXE:-micromamba}

# at_least VERSION MINIMUM
at_least() {
  [ "$(printf '%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n -k3,3n | head -n 1)" = "$2" ]
}

# conda_env NAME PACKAGE...: fails if the environment is missing and micromamba cannot make it.
conda_env() {
  local prefix=$TOOLS/$1
  shift
  if [ ! -d "$prefix/bin" ] || [ -e "$prefix.unfinished" ]; then
    have "$MICROMAMBA" || return 1
    say "Installing $* in $prefix"
    mkdir -p "$TOOLS"
    touch "$prefix.unfinished"
    rm -rf "$prefix"
    "$MICROMAMBA" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return 1
    rm "$prefix.unfinished"
  fi
  export PATH=$prefix/bin:$PATH
}

# once_for FILE STAMP COMMAND...: runs the command unless it has already succeeded for this content of FILE.
once_for() {
  local sum stamp=$2
  sum=$(cksum <"$1")
  shift 2
  if [ "$(cat "$stamp" 2>/dev/null)" != "$sum" ]; then
    "$@"
    echo "$sum" >"$stamp"
  fi
}

rust_is_recent() {
  have cargo && at_least "$(rustc --version 2>/dev/null | cut -d' ' -f2)" \
    "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
}

rust_has_wasm() { [ -d "$(rustc --print target-libdir --target $WASM_TARGET)" ]; }

# micromamba goes first because it leaves the user's own toolchain as it is.
install_rust() {
  conda_env rust rust=$RUST_TO_INSTALL rust-std-$WASM_TARGET=$RUST_TO_INSTALL && return
  have rustup || die "Rust is missing, too old or has no $WASM_TARGET target. Install rustup or micromamba, and run this again."
  if ! rust_is_recent; then
    export RUSTUP_TOOLCHAIN=$RUST_TO_INSTALL
    rustup toolchain install --no-self-update --profile minimal --component clippy,rustfmt $RUST_TO_INSTALL
  fi
  rustup target add $WASM_TARGET
}

need_rust() {
  # rustup's folder is on PATH only in shells opened after it was installed.
  have cargo || export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  rust_is_recent || install_rust
  # macOS always has a cc, which offers to install the compiler.
  have cc || conda_env cc c-compiler binutils ||
    die "There is no C compiler. Install your system's, such as build-essential, and run this again."
}

# This may be another compiler than the one that builds the native programs, so it gets a folder of its own.
# Call it in a subshell if their builds follow.
use_wasm_toolchain() {
  need_rust
  rust_has_wasm || install_rust
  export CARGO_TARGET_DIR=$ROOT/target/wasm
}

# with_binder CARGO_COMMAND [ARGUMENT...]: builds, checks or runs the program that writes the Worker's JavaScript.
with_binder() {
  cargo "$1" --quiet --locked --manifest-path packaging/bind/Cargo.toml --target-dir target/bind "${@:2}"
}

need_dist() {
  export PATH=$TOOLS/bin:$PATH
  [ "$(dist --version 2>/dev/null)" = "cargo-dist $DIST_TO_INSTALL" ] && return
  need_rust
  say "Installing dist $DIST_TO_INSTALL in $TOOLS"
  env -u CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=0 cargo install --debug --locked --force --root "$TOOLS" \
    "cargo-dist@$DIST_TO_INSTALL"
}

need_npm() {
  { have npm && at_least "$(node --version | tr -d v)" 18; } || conda_env node nodejs=22 ||
    die "Node.js is missing or older than 18. Install Node.js or micromamba, and run this again."
}

need_mcpb() {
  need_npm
  once_for packaging/package-lock.json packaging/node_modules/.installed \
    npm ci --prefix packaging --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2
  export PATH=$ROOT/packaging/node_modules/.bin:$PATH
}

# npm_program PACKAGE VERSION: for large ones, which stay out of package.json since scripts/dev waits for that.
npm_program() {
  local prefix=$TOOLS/${1##*/}-$2
  need_npm
  export PATH=$prefix/node_modules/.bin:$PATH
  [ -e "$prefix/.installed" ] && return
  say "Installing $1 $2 in $prefix"
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error "$1@$2" >&2
  touch "$prefix/.installed"
}

need_wasm_opt() { npm_program binaryen $BINARYEN_TO_INSTALL; }

# Sets $CODEX.
need_codex() {
  npm_program @openai/codex $CODEX_TO_INSTALL
  CODEX=$(command -v codex)
  export CODEX
}

install_node_modules() {
  need_npm
  say "Installing wrangler, Node.js 22 and the test clients in node_modules"
  npm ci --include=dev --ignore-scripts=false --no-audit --no-fund --loglevel=error
}

# The system's Node.js only runs npm. Everything else runs on the one that package.json pins.
need_node() {
  once_for package-lock.json node_modules/.installed install_node_modules
  export PATH=$ROOT/node_modules/.bin:$PATH
}

install_python_packages() {
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || conda_env python python=3.12 ||
    die "Python 3.10 or later with venv is missing. Install it or micromamba, and run this again."
  say "Installing the Python clients and ruff in $TOOLS/venv"
  python3 -m venv --clear "$TOOLS/venv"
  "$TOOLS/venv/bin/pip" install --quiet --disable-pip-version-check --requirement tests/e2e/requirements.txt
}

need_python() {
  once_for tests/e2e/requirements.txt "$TOOLS/venv/.installed" install_python_packages
  export PATH=$TOOLS/venv/bin:$PATH
}

need_shellcheck() {
  have shellcheck || conda_env shellcheck shellcheck || die "Install shellcheck or micromamba, and run this again."
}

need_actionlint() {
  have actionlint || conda_env actionlint actionlint=$ACTIONLINT_TO_INSTALL ||
    die "Install actionlint or micromamba, and run this again."
}

need_cargo_deny() {
  have cargo-deny || conda_env cargo-deny cargo-deny=$CARGO_DENY_TO_INSTALL ||
    die "Install cargo-deny or micromamba, and run this again."
}

# Sets $CHROMIUM to a browser for the page tests, or fails.
need_chromium() {
  local browser
  for browser in "${CHROMIUM:-}" chromium chromium-browser google-chrome \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    CHROMIUM=$(command -v "$browser") && export CHROMIUM && return
  done
  say "Installing Chromium"
  # Only Debian's package will do: Ubuntu's is a stub for a snap.
  if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium >/dev/null &&
      CHROMIUM=$(command -v chromium)
  else
    export PLAYWRIGHT_BROWSERS_PATH=$TOOLS/browsers
    playwright-core install --no-shell chromium &&
      CHROMIUM=$(node --print 'require("playwright-core").chromium.executablePath()')
  fi && export CHROMIUM
}

# Builds the Worker and leaves in dist/ exactly what a deployment would upload.
bundle_worker() {
  scripts/build-worker
  rm -rf dist
  wrangler deploy --dry-run --env "" --outdir dist
}
