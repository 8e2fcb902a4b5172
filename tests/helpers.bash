# Shared by every bats file, through `load helpers`.
#
# The tools of the ordinary build are on PATH or, with CL_TEST_BUILD=sanitize, those built with
# ASan and UBSan. Each test runs in a folder of its own, with pipefail set.

bats_require_minimum_version 1.8.0

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
if [[ ${CL_TEST_BUILD:-release} == sanitize ]]; then
    BUILD=$ROOT/build/sanitize
    PATH=$BUILD/bin:$PATH
else
    BUILD=$ROOT/build/release
    PATH=$ROOT/bin:$PATH
fi
export ROOT BUILD PATH

# A sanitizer's report must not pass for a refusal, which exits with 1.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-$((180 * ${CL_TEST_EFFORT:-1}))}
unset CL_REGISTRY CL_TZ CL_SCANNER CL_CHUNK_BYTES

# A file with a setup() of its own calls this first.
common_setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    common_setup
}

# wait_until COMMAND...: tries the command until it succeeds, for 30 s or $WAIT_SECONDS.
wait_until() {
    local deadline=$((SECONDS + ${WAIT_SECONDS:-30}))
    until "$@"; do
        if ((SECONDS > deadline)); then
            echo "gave up waiting for: $*" >&2
            return 1
        fi
        sleep 0.02
    done
}

# has_lines FILE COUNT: whether the file has that many lines or more.
has_lines() {
    [[ -f $1 ]] && (($(wc -l <"$1") >= $2))
}

# lines LINE...: prints each on a line, with a tab for the space after a change's tag.
lines() {
    (($# == 0)) || printf '%s\n' "$@" | sed -E 's/^(\+I|-U|\+U|-D) /\1\t/'
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] && return
    diff -u --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1") >&2
}

# try COMMAND...: runs it, and sets $status, $output and $stderr.
try() {
    run --separate-stderr "$@"
    drop_shared_notice
}

# Tests share a broker, so any job may have to wait for one that another test has killed or paused.
drop_shared_notice() {
    local notice="waiting for another job's open transaction"
    [[ ${stderr?} != *"$notice"* ]] || stderr=$(sed "/$notice/d" <<<"$stderr")
}

# The assertions below judge the last `try`.

# assert_output LINE...: standard output was exactly these lines, spelled as for `lines`.
assert_output() {
    assert_equal "${output?}" "$(lines "$@")"
}

# assert_exit STATUS [MESSAGE...]: it ended so, with exactly these lines on standard error.
assert_exit() {
    assert_equal "${stderr?}" "$(lines "${@:2}")" && assert_equal "status ${status?}" "status $1"
}

# assert_prints LINE...: it succeeded, printed exactly these lines and said nothing else.
assert_prints() {
    assert_exit 0 && assert_output "$@"
}

# given LINE...: writes the file `in`.
given() {
    lines "$@" >in
}

# pipeline COMMAND: runs shell text, for `try`.
pipeline() {
    bash -o pipefail -c "$1"
}

# numbered FIRST LAST: prints {"n":FIRST} to {"n":LAST}.
numbered() {
    seq -f '{"n":%.0f}' "$1" "$2"
}

# background COMMAND...: starts it, and sets $!. A file that uses it calls end_background in teardown.
background() {
    "$@" <&0 3>&- &
    background_pids+=($!)
}

end_background() {
    local pid
    for pid in $(jobs -p); do
        [[ " ${background_pids[*]} " != *" $pid "* ]] || kill "$pid" 2>/dev/null || true
    done
}
