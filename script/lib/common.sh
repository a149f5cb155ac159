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

outcomes=()
causes=()
failures=0

# step NAME COMMAND...: notes the outcome and goes on, so that one run shows every failure. What
# COMMAND writes to $FAILURES_FILE is shown at the end.
step() {
    local name=$1 started=$SECONDS outcome=ok status FAILURES_FILE
    shift
    FAILURES_FILE=$(mktemp)
    export FAILURES_FILE
    say "$name"
    # Not `if "$@"`, which would switch off `set -e` inside COMMAND.
    set +e
    (
        set -e
        "$@"
    )
    status=$?
    set -e
    if ((status != 0)); then
        outcome=FAILED
        failures=$((failures + 1))
        [[ ! -s $FAILURES_FILE ]] || causes+=("" "In $name:" "$(<"$FAILURES_FILE")")
    fi
    rm -f "$FAILURES_FILE"
    outcomes+=("$(printf '%-8s %s (%d s)' "$outcome" "$name" $((SECONDS - started)))")
}

skip_step() { outcomes+=("SKIPPED  $*"); }

finish_steps() {
    printf '%s\n' "${causes[@]}" "" "${outcomes[@]}"
    ((failures == 0))
}
