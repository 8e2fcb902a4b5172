# What the tests of cl-job share, for `load job`. The job's folder is `job`.

export RESUMES='the next run goes on from the last checkpoint'
export START_OVER='restore the folder, or start over with cl-job --reset'
export COUNT="cl-agg -s 'count(*) as n' | cl-dedup"

# The shim comes before ASan's own library, which otherwise insists on being first.
export ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0

# job [OPTION...] PIPELINE: tries one run.
job() {
    try cl-job "${@:1:$#-1}" job "${@: -1}"
}

# start COMMAND...: in the background, with its output in `said` and `printed`.
start() {
    background "$@" </dev/null >printed 2>said
    runner=$!
}

# Waits for that to end, and sets the variables that `try` sets.
# shellcheck disable=SC2034 # the assertions read them
finish() {
    status=0
    wait "$runner" || status=$?
    output=$(<printed)
    # Some versions of bash say this of a killed stage.
    stderr=$(sed '/^Killed$/d' said)
    drop_shared_notice
}

# stop [SIGNAL]
stop() {
    kill -s "${1:-TERM}" "$runner"
    finish
}

runner() {
    echo "$runner"
}

# stage TOOL: prints its process id.
stage() {
    descendants "$runner" "$1"
}

# assert_fails_like PATTERN: the last `try` ended with status 1, and said something that matches.
assert_fails_like() {
    # shellcheck disable=SC2053 # it is a pattern
    [[ $status == 1 && $stderr == $1 ]] || assert_exit 1 "$1"
}

# fault KIND PATTERN NUMBER: sets $FAULTY to a prefix for a command; see preload/faults.c.
# shellcheck disable=SC2034 # the tests use it
fault() {
    rm -f steps
    FAULTY=(env "LD_PRELOAD=$BUILD/tests/faults.so" "FAULT=$1" "FAULT_STEPS=$2" "FAULT_AT=$3"
        "FAULT_LOG=$PWD/steps")
}

# assert_file FILE LINE...
assert_file() {
    assert_equal "$(<"$1")" "$(lines "${@:2}")"
}

# status_of EXPRESSION: as JSON, from what --status prints.
status_of() {
    cl-job --status job | cl-filter -s "$1 as x" | sed -E 's/^\{"x":(.*)\}$/\1/'
}

# has_status EXPRESSION VALUE
has_status() {
    [[ $(status_of "$1" 2>/dev/null) == "$2" ]]
}

# descendants PID [NAME]
descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        [[ $(cat "/proc/$child/comm" 2>/dev/null) != "${2:-}" && -n ${2:-} ]] || echo "$child"
        descendants "$child" "${2:-}"
    done
}

# is_in_state PID LETTER
is_in_state() {
    grep -qs "^State:.$2" "/proc/$1/status"
}

is_gone() {
    [[ ! -e /proc/$1 ]] || is_in_state "$1" Z
}

# crash VICTIM SOURCE SINK [OPTION...]: see crash/__main__.py.
crash() {
    try python3 -B "$ROOT/tests/crash" --seed "${CL_TEST_SEED:-1}" "$@"
}

assert_exactly_once() {
    assert_exit 0 &&
        [[ $output == 'exactly once: '* ]]
}
