# shellcheck shell=bash
# Sourced by every script. Written for bash 3.2 and BSD tools, as on macOS.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$ROOT"

# The scripts and tests look for programs in target/, whatever cargo is configured to do.
export CARGO_TARGET_DIR=$ROOT/target

# No telemetry, update check or other request that the job does not need.
export WRANGLER_SEND_METRICS=false WRANGLER_SEND_ERROR_REPORTS=false WRANGLER_HIDE_BANNER=true
export WRANGLER_NO_SKILLS_UPDATE_PROMPTS=true CLOUDFLARE_CF_FETCH_ENABLED=false

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^# shellcheck/{/^# shellcheck/d;s/^# \{0,1\}//p;}' "$ROOT/scripts/${0##*/}"; }

descendants() {
  ps -A -o pid= -o ppid= | awk -v root="$1" '
    { parent[$1] = $2 }
    END {
      for (pid in parent)
        for (up = parent[pid]; up > 0 && up in parent; up = parent[up])
          if (up == root) { print pid; break }
    }'
}

# Ends everything that this script started, by force after three seconds.
stop_descendants() {
  local pids tries=30
  pids=$(descendants $$)
  # shellcheck disable=SC2086 # a list of process ids
  {
    kill -TERM $pids || true
    while [ $((tries -= 1)) -gt 0 ] && ps -o stat= -p "${pids//$'\n'/,}" | grep -qv Z; do sleep 0.1; done
    [ "$tries" -gt 0 ] || kill -KILL $pids || true
  } 2>/dev/null
}

# Runs a command with a scratch folder, $SCRATCH, and leaves no process or scratch file behind.
# The command runs in the background because bash holds signals back while it waits for a foreground one.
supervise() {
  SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/hashpower.XXXXXX")
  trap 'trap "" INT TERM HUP; stop_descendants; rm -rf "$SCRATCH"' EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
  "$@" &
  wait $!
}

# shellcheck source=scripts/lib/tools.sh
. "$ROOT/scripts/lib/tools.sh"
# shellcheck source=scripts/lib/packing.sh
. "$ROOT/scripts/lib/packing.sh"
