# Sourced first by every script: strict mode, the project's root as working directory, messages.

set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/../.."

# On stderr, so that stdout holds only what the script was run for.
say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

temporary=()
remove_at_exit() {
    temporary+=("$1")
    trap 'rm -rf "${temporary[@]}"' EXIT
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^$/s/^# \?//p' "script/${0##*/}"; }

# unless_done STAMP STATE COMMAND...: runs COMMAND unless it last succeeded with the same STATE.
# The lock lets two scripts run in one checkout.
unless_done() {
    local stamp=$1 state=$2
    shift 2
    mkdir -p build/locks
    (
        flock 9
        [[ -f $stamp && $(<"$stamp") == "$state" ]] && exit
        rm -f "$stamp"
        "$@" 9>&- || exit
        printf '%s\n' "$state" >"$stamp"
    ) 9>"build/locks/${stamp//\//-}"
}

# Outside the checkout, so that a fresh clone gains from it too. All in it is filed by content.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/inprof

# Has every build from here on, and those that the tests make, share its objects with the others.
share_objects() {
    export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=locale
    [[ ${CC:-} == ccache* ]] || export CC="ccache ${CC:-cc}"
}

# one_build_at_a_time COMMAND...: two at once would compile the same files, and use the same folders.
one_build_at_a_time() {
    mkdir -p build/locks
    (
        flock 8
        "$@" 8>&-
    ) 8>build/locks/compiler
}

source script/lib/steps.sh
