# Runs the steps of a script, and sums them up. A step that fails does not stop the others, so that
# one run shows every failure.

# How many steps run at once. One more than the cores, since steps also wait.
lanes=$(($(nproc) + 1))
steps=0
STEPS=

# strictly COMMAND...: stops at its first failure. It gets descriptor 3 for its stderr.
strictly() {
    (
        set -e
        "$@"
    ) 2>&3 3>&-
}

# run_step DIRECTORY NAME COMMAND...: what COMMAND writes to $FAILURES_FILE is shown at the end.
run_step() {
    local outcome=ok status TIMEFORMAT='%0R s, with %0U + %0S s of CPU time'
    local -x FAILURES_FILE=$1/causes
    say "$2"
    # Not `if COMMAND`, which would switch off `set -e` inside it.
    set +e
    { time strictly "${@:3}"; } 3>&2 2>"$1/time"
    status=$?
    set -e
    ((status == 0)) || outcome=FAILED
    printf '%-8s %s (%s)\n' "$outcome" "$2" "$(tail -n 1 "$1/time")" >"$1/ended"
    mv "$1/ended" "$1/outcome"
}

# new_step OUTCOME: sets $directory. The outcome stands unless the step writes another.
new_step() {
    if [[ -z $STEPS ]]; then
        STEPS=$(mktemp -d)
        remove_at_exit "$STEPS"
    fi
    directory=$STEPS/$((steps += 1))
    mkdir "$directory"
    echo "$1" >"$directory/outcome"
}

# step NAME COMMAND...: runs it alone, once those that were started have ended.
step() {
    local directory
    wait_for_steps
    new_step "FAILED   $1 (cut short)"
    run_step "$directory" "$@"
}

# start_step NAME COMMAND...: runs it beside others, once a lane is free. Its output follows its end.
start_step() {
    local directory
    while (($(jobs -rp | wc -l) >= lanes)); do wait -n || true; done
    new_step "FAILED   $1 (cut short)"
    (
        trap - INT QUIT # A shell has its background jobs ignore these.
        run_step "$directory" "$@" &>"$directory/output"
        flock "$STEPS" cat "$directory/output"
    ) &
}

wait_for_steps() { wait; }

skip_step() {
    local directory
    new_step "SKIPPED  $*"
}

steps_have_passed() {
    wait_for_steps
    ((steps == 0)) || (($(cat "$STEPS"/*/outcome | grep -cE '^(ok|SKIPPED) ') == steps))
}

finish_steps() {
    local number
    wait_for_steps
    for ((number = 1; number <= steps; number++)); do
        [[ -s $STEPS/$number/causes ]] || continue
        echo
        cat "$STEPS/$number"/{outcome,causes}
    done
    echo
    for ((number = 1; number <= steps; number++)); do cat "$STEPS/$number/outcome"; done
    echo "$SECONDS s in all"
    steps_have_passed
}
