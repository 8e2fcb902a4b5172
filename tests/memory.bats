#!/usr/bin/env bats
# State past --memory, and memory that is given back after a burst.

load helpers
load live

readonly LIMIT_KIB=3584
readonly BUFFERS_KIB=12288 # what a tool takes besides its state
readonly JOIN_KIB=8192     # what a join may take on top, as its inputs interleave

setup_file() {
    "$BUILD/scripts/bench-input" skewed 600000 >"$BATS_FILE_TMPDIR/skewed"
    "$BUILD/scripts/bench-input" accounts 150000 >"$BATS_FILE_TMPDIR/accounts"
}

stat_of() {
    grep -oE "\"$1\":[0-9]+" "$2" | cut -d : -f 2
}

# assert_bounded FILE: its --stats show state of eight times the limit, and a peak near the limit.
assert_bounded() {
    local most_kib=$((LIMIT_KIB + BUFFERS_KIB))
    cat "$1"
    ! grep -q '"tool":"cl-join"' "$1" || most_kib=$((most_kib + JOIN_KIB))
    (($(stat_of state_bytes "$1") > 8 * LIMIT_KIB * 1024))
    [[ ${CL_TEST_BUILD:-} == sanitize ]] ||
        (($(stat_of peak_memory_bytes "$1") < most_kib * 1024))
}

# outgrows STAGE [RIGHT_INPUT]: the results are the same past the limit, also in a job of two runs.
outgrows() {
    local input=$BATS_FILE_TMPDIR/skewed stage="$1 --threads 1"
    ln -s "$BATS_FILE_TMPDIR/accounts" .
    pipeline "$stage $input ${2:-}" | cksum >expected
    pipeline "$stage --memory ${LIMIT_KIB}K --stats $input ${2:-}" 2>stats | cksum >actual
    cmp expected actual
    assert_bounded stats

    [[ $stage == *--final* ]] && return
    local job="cl-read in | $stage --stats ${2:+<(cl-read $2)}"
    head -n 550000 "$input" >in
    cl-job --memory "${LIMIT_KIB}K" --interval 500ms job "$job" >out 2>stats
    assert_bounded stats
    tail -n +550001 "$input" >>in
    cl-job --memory "${LIMIT_KIB}K" job "$job" >>out 2>stats
    assert_bounded stats
    if [[ ${2:-} ]]; then
        assert_equal "$(LC_ALL=C sort out | cksum)" "$(pipeline "$stage $input $2" | LC_ALL=C sort | cksum)"
    else
        assert_equal "$(cksum <out)" "$(<expected)"
    fi
}

# bats test_tags=slow
@test "an aggregate outgrows its memory, and resumes" {
    outgrows "cl-agg -k account -s 'count(*) as n, sum(cents) as total, max(seq) as latest'"
}

# bats test_tags=slow
@test "--final prints state that has outgrown its memory" {
    outgrows "cl-topn -k account -o 'seq desc' -n 1 --final"
}

# bats test_tags=slow
@test "a deduplication outgrows its memory, and resumes" {
    outgrows 'cl-dedup -k account'
}

# bats test_tags=slow
@test "a join outgrows its memory, and resumes" {
    outgrows 'cl-join -k account -s seq,owner' accounts
}

@test "a job resumes within its memory when its last checkpoint changed scattered keys" {
    local job="cl-read in | cl-agg -k n -s 'count(*) as c' --threads 1 --stats"
    numbered 1 1000000 >in
    cl-job job "$job" &>/dev/null
    seq 1 10000 1000000 | sed 's/.*/{"n":&}/' >>in
    cl-job job "$job" &>/dev/null
    numbered 1 1 >>in
    cl-job --memory "${LIMIT_KIB}K" job "$job" >out 2>stats
    assert_bounded stats
    assert_equal "$(tail -n 1 out)" $'+U\t{"n":1,"c":3}'
}

@test "changes give the same bytes when nothing may stay in memory" {
    "$BUILD/scripts/bench-input" changes 20000 >in
    local stage
    for stage in "cl-agg -k 'id % 500' -s 'min(price), count(distinct price)'" \
        "cl-topn -k 'id % 50' -o price -n 3 -r r" "cl-over -k 'id % 500' -o id -s 'id, sum(price)'" \
        'cl-dedup -k id' 'cl-dedup --final' 'cl-join -k id -s id in'; do
        echo "$stage"
        pipeline "$stage in" >expected
        pipeline "$stage --memory 1K in" >actual
        [[ -s expected ]]
        cmp expected actual
    done
}

@test "a full disk fails the run, and the job goes on from its last checkpoint" {
    local job="cl-read in | cl-agg -k k -s 'count(*) as n' | cl-filter -w 'n > 1'"
    echo '{"k":1}' >in
    cl-job job "$job"
    seq 100000 | sed 's/.*/{"k":&}/' >>in
    try pipeline "ulimit -f 200 && cl-job --memory 1M job \"$job\" >/dev/null"
    [[ ${status?} == 1 ]]
    [[ ${stderr?} == "cl-agg: the state has outgrown --memory, and the rest cannot be written to $PWD/job: File too large"* ]]
    try cl-job --memory 1M job "$job"
    assert_prints '+I {"k":1,"n":2}'
}

@test "state spills to TMPDIR, and leaves nothing there" {
    seq 100000 | sed 's/.*/{"k":&}/' >in
    TMPDIR=missing try cl-agg -k k --final --memory 1M in
    [[ ${status?} == 1 && ${stderr?} == *'cannot be written to missing: No such file or directory' ]]
    mkdir room
    TMPDIR=room CL_MEMORY=1M cl-agg -k k --final in | cmp - in
    rmdir room
}

@test "a size needs a known unit" {
    local size
    for size in 512 1X -1G M 1e9 1GG; do
        try cl-agg -k k --memory="$size" /dev/null
        assert_exit 2 "cl-agg: --memory takes a size such as 512M or 2G, not '$size'"
    done
    for size in 1048576 1.5g 2GiB 512MB; do
        cl-agg -k k --memory "$size" /dev/null
    done
}

@test "cl-sql shares --memory among the stages that keep rows" {
    touch in
    local script="SELECT n, count(*) AS c FROM (SELECT count(*) AS n FROM 'in' GROUP BY k) GROUP BY n"
    assert_equal "$(cl-sql --explain --memory 1G -e "$script" | grep -c 'cl-agg --memory 512M')" 2
    cl-sql --explain --memory 1G --job job -e "$script" >plan
    grep -q 'cl-job.* --memory 1024M' plan
}

@test "the default follows the lowest limit of the cgroups, of either version" {
    mkdir -p proc/self sys/fs/cgroup/{a/b,memory/a}
    echo '0::/a/b' >proc/self/cgroup
    echo max >sys/fs/cgroup/a/b/memory.max
    echo 3000000 >sys/fs/cgroup/a/memory.max
    assert_equal "$("$BUILD/tests/memory_limit" .)" 3000000
    lines '5:cpu:/' '4:memory:/not/mounted' >proc/self/cgroup
    echo 2000000 >sys/fs/cgroup/memory/memory.limit_in_bytes
    assert_equal "$("$BUILD/tests/memory_limit" .)" 2000000
    echo 9223372036854771712 >sys/fs/cgroup/memory/memory.limit_in_bytes
    assert_equal "$("$BUILD/tests/memory_limit" .)" $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE)))
}

resident_kib() {
    awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
}

is_below() {
    (($(resident_kib "$1") < $2))
}

# A burst of keys, of which one in 2,000 is not deleted again.
burst() {
    seq 500000 | sed 's/.*/+I\t{"k":"a key that needs a blob, &"}/'
    seq 500000 | sed '0~2000d; s/.*/-D\t{"k":"a key that needs a blob, &"}/'
}

# bats test_tags=slow,release-only
@test "memory falls after a burst, and the keys that survive it are whole" {
    live_start "echo \$\$ >pid; exec cl-agg -k k -s 'count(*) as n' --stats"
    burst >&"${live_feed?}"
    wait_until has_lines out 999750
    wait_until is_below "$(<pid)" 10000
    live_send '{"k":"a key that needs a blob, 4000"}' '{"k":"a key that needs a blob, 4001"}'
    live_end
    (($(stat_of peak_memory_bytes err) > 50000000))
    assert_equal "$(tail -n 2 out)" "$(lines '+U {"k":"a key that needs a blob, 4000","n":2}' \
        '+I {"k":"a key that needs a blob, 4001","n":1}')"
}

# bats test_tags=slow,release-only
@test "buffers shrink again after very large rows" {
    live_start "echo \$\$ >pid; exec cl-dedup -k k"
    local tag
    for tag in +I -D; do
        printf '%s\t{"k":1,"v":"%020000000d"}\n' "$tag" 0 >&"${live_feed?}"
    done
    live_send '{"k":2,"v":1}' '{"k":2,"v":2}'
    wait_until has_lines out 4
    wait_until is_below "$(<pid)" 10000
    live_end
}

# bats test_tags=slow,release-only
@test "a job that resumes after a burst takes memory only for what survived" {
    job() { cl-job job "cl-read --format changelog in | cl-agg -k k -s 'count(*) as n' --stats"; }
    burst >in
    job >/dev/null 2>stats
    job 2>stats
    (($(stat_of peak_memory_bytes stats) < BUFFERS_KIB * 1024))
}
