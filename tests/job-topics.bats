#!/usr/bin/env bats
# A job knows its topics: ones that are deleted, made again or compacted, and periods of time.
# bats file_tags=broker

load helpers
load kafka
load job

REMADE='so the topic was made again or cut back, or this is another cluster. Start over with cl-job --reset'
QUICK_COMPACTION=(cleanup.policy compact segment.ms 100 min.cleanable.dirty.ratio 0.001)

is_deleted() {
    outside_client -L >listing && ! grep -qF "\"$1\"" listing
}

delete() {
    admin delete "$1" -
    wait_until is_deleted "$1"
}

# remake PARTITIONS FIRST LAST
remake() {
    delete "$IN"
    topic "$IN" "$1"
    numbered "$2" "$3" | produce "$IN" -p 0
}

assert_refused() {
    assert_exit 1 "cl-read: $1" "cl-job: the pipeline failed; $RESUMES"
    assert_equal "$(sed '/^!failed/d' <<<"$output")" ''
}

assert_changed_at() {
    assert_refused "${IN}[0]: offset $1 does not hold what the job found there, $REMADE"
}

# put KEY:VALUE...: an empty value is a tombstone.
put() {
    lines "$@" | produce "$IN" -K : -Z
}

# has_compacted OFFSET: each call closes a segment, which the cleaner then may take.
has_compacted() {
    sleep 0.3
    put 'z:{"v":0}'
    ! consume "$IN" -f '%o\n' | grep -x "$1" >/dev/null
}

# stamped HOUR...
stamped() {
    printf '{"at":"2020-07-31 %s:00:00"}\n' "$@" | cl-write -t "$IN" --timestamp at
}

# hours COMMAND...
hours() {
    "$@" | cut -c 19-20 | xargs
}

at() {
    echo "2020-07-31T$1:00:00Z"
}

@test "a topic that was made again is refused: longer, as long, shorter or with fewer partitions" {
    topic "$IN" 2
    numbered 1 5 | produce "$IN" -p 0
    cl-job job "cl-read -t $IN -e" >/dev/null
    for last in 9 5; do
        remake 2 1 "$last"
        job "cl-read -t $IN -e --skip-removed"
        assert_changed_at 4
    done
    remake 2 1 2
    job "cl-read -t $IN -e"
    assert_refused "${IN}[0]: the job is at offset 5 and the end is 2, $REMADE"
    remake 1 1 9
    job "cl-read -t $IN -e"
    assert_refused "$IN no longer has a partition 1, $REMADE"
    job --reset "cl-read -t $IN -c 1"
    assert_prints '{"n":1}'
}

@test "so it is if the job has read nothing yet, or only what has expired since" {
    topic "$IN"
    numbered 1 3 | produce "$IN"
    cl-job job "cl-read -t $IN -e --from latest"
    admin expire "$IN" 3
    cl-job emptied "cl-read -t $IN -e"
    job "cl-read -t $IN -e"
    assert_prints
    remake 1 1 9
    job "cl-read -t $IN -e"
    assert_changed_at 2
    try cl-job emptied "cl-read -t $IN -e"
    assert_changed_at 2
}

@test "so it is while the job is paused, and not if the topic only grew" {
    topic "$IN"
    numbered 1 2 | produce "$IN"
    start cl-job job "cl-read -t $IN"
    wait_until has_lines printed 2
    sleep 1.2
    numbered 3 3 | produce "$IN"
    wait_until has_lines printed 3
    local reader
    reader=$(stage cl-read)
    kill -STOP "$reader"
    remake 1 11 19
    sleep 1
    kill -CONT "$reader"
    finish
    assert_fails_like "cl-read: ${IN}\[0]: offset 2 does not hold what the job found there*"
    assert_equal "$(grep -v '^!' printed)" "$(numbered 1 3)"
}

# bats test_tags=release-only
@test "compaction past unread tombstones is refused, until --skip-removed" {
    local sum="cl-read -t $IN -e --format upsert | cl-agg -s 'sum(v) as s' | cl-dedup"
    topic "$IN" 1 "${QUICK_COMPACTION[@]}" delete.retention.ms 100
    put 'b:{"v":10}' 'a:{"v":1}'
    cl-job job "$sum" >/dev/null
    put b:
    WAIT_SECONDS=120 wait_until has_compacted 2
    job "$sum"
    assert_refused "${IN}[0]: compaction has removed messages that the job has not read, and the job is further behind than delete.retention.ms, so deletes may be among them. Start over with cl-job --reset, or go on without them with --skip-removed"
    job "${sum/-e/-e --skip-removed}"
    assert_exit 0
}

# bats test_tags=release-only
@test "compaction that keeps the tombstones is no refusal, even of the last message read" {
    local sum="cl-read -t $IN -e --format upsert | cl-agg -s 'sum(v) as s' | cl-dedup"
    topic "$IN" 1 "${QUICK_COMPACTION[@]}"
    put 'a:{"v":1}' 'b:{"v":10}'
    cl-job job "$sum" >/dev/null
    put 'b:{"v":20}' b: 'y:{"v":100}'
    WAIT_SECONDS=120 wait_until has_compacted 2
    job "$sum"
    assert_exit 0
    assert_equal "${output##*$'\n'}" '{"s":101}'
}

@test "transaction markers are not taken for compaction" {
    topic "$IN" 1 cleanup.policy compact delete.retention.ms 0
    cl-job job "cl-read -t $IN -e"
    for n in 1 3; do
        cl-job --once "echo '{\"n\":$n}' | cl-write -t $IN -k n"
        run -1 cl-job --once "{ echo '{\"n\":0}'; false; } | cl-write -t $IN -k n"
        cl-job --once "echo '{\"n\":$((n + 1))}' | cl-write -t $IN -k n"
        job "cl-read -t $IN -e"
        assert_prints "{\"n\":$n}" "{\"n\":$((n + 1))}"
    done
}

@test "a period's messages are found wherever they lie, and periods that meet share none" {
    topic "$IN"
    stamped 23 11 09 12 14 10 11
    for order in -e --ordered; do
        assert_equal "$(hours cl-read -t "$IN" "$order" --from "$(at 10)" --to "$(at 12)")" '11 10 11'
    done
    assert_equal "$(hours cl-read -t "$IN" --to "$(at 12)")" '11 09 10 11'
    assert_equal "$(hours cl-read -t "$IN" --from "$(at 12)" -e)" '23 12 14'
    assert_equal "$(hours cl-read -t "$IN" --from -2 --to "$(at 11)")" '09 10'
}

@test "a job keeps its period's start, and a later --to brings what was too late before" {
    topic "$IN"
    stamped 23 11 09 13 12 10
    assert_equal "$(hours cl-job job "cl-read -t $IN --from $(at 10) --to $(at 12)")" '11 10'
    stamped 08 11 14
    assert_equal "$(hours cl-job job "cl-read -t $IN --from $(at 07) --to $(at 12)")" 11
    assert_equal "$(hours cl-job job "cl-read -t $IN --to $(at 14) -c 1")" 13
    assert_equal "$(hours cl-job job "cl-read -t $IN --to $(at 14)")" 12
    assert_equal "$(hours cl-job job "cl-read -t $IN -e")" '23 14'
    assert_equal "$(hours cl-job job "cl-read -t $IN -e")" ''
}

@test "without --to, --from leaves out no message that is written later" {
    topic "$IN"
    stamped 11 09 12
    assert_equal "$(hours cl-job job "cl-read -t $IN --from $(at 10) -c 1")" 11
    stamped 08
    assert_equal "$(hours cl-job job "cl-read -t $IN --from $(at 10) -e")" '12 08'
}

@test "--to a time waits for an open transaction, and fails after --timeout" {
    topic "$IN"
    mkfifo silence
    "$BUILD/tests/kafka_admin" "$CL_BROKERS" transact "$IN" hold '{"n":1}' <silence >written 3>&- &
    exec {silence}>silence
    wait_until has_lines written 1
    numbered 2 2 | produce "$IN"
    try cl-read -t "$IN" --to now --timeout 1s
    assert_exit 1 "cl-read: ${IN}[0]: a transaction at offset 0 has stayed open for 1s, and hides messages that may be before the --to time. Try again when it has ended, or raise --timeout"
    start cl-read -t "$IN" --to now -X debug=fetch {silence}>&-
    wait_until is_connected said
    exec {silence}>&-
    finish
    assert_equal "$status $output" "0 $(numbered 1 2)"
}

@test "a topic that is deleted during a run or between runs is named" {
    topic "$IN"
    mkfifo rows
    background cl-write -t "$IN" rows 2>writer-said
    local writer=$! writer_status=0
    start cl-job --interval 100ms job "cl-read -t $IN"
    exec {rows}>rows
    numbered 1 1 >&"$rows"
    wait_until has_status 'partitions[1].offset' 1
    delete "$IN"
    numbered 2 2 >&"$rows"
    finish
    assert_fails_like "*cl-read: the topic $IN was deleted from $CL_BROKERS*"
    wait "$writer" || writer_status=$?
    [[ "$writer_status $(tail -n 1 writer-said)" == "1 cl-write: the topic $IN was deleted from $CL_BROKERS"* ]]
    job "cl-read -t $IN"
    assert_fails_like "cl-read: there is no topic $IN on *"
    try cl-job --status job
    assert_exit 0 "cl-job: warning: the lag is unknown, because there is no topic $IN on $CL_BROKERS"
    assert_equal "$(jq .lag <<<"$output")" null
}

@test "a commit topic must be compacted, and may gain partitions" {
    local copy="cl-read in | cl-write -t $OUT"
    topic "$OUT"
    numbered 1 1 >in
    for policy in delete compact,delete; do
        topic "$IN-${#policy}" 1 cleanup.policy "$policy"
        job --commit-topic "$IN-${#policy}" "$copy"
        assert_fails_like "cl-write: the topic $IN-${#policy} has cleanup.policy=$policy, so retention would remove *"
    done
    topic "$IN" 1 cleanup.policy compact
    cl-job --commit-topic "$IN" job "$copy"
    for partitions in 7 11; do
        admin grow "$IN" "$partitions"
        wait_until has_partitions "$IN" "$partitions"
        numbered "$partitions" "$partitions" >>in
        job --commit-topic "$IN" "$copy"
        assert_prints
    done
    assert_equal "$(consume "$OUT")" "$(<in)"
}

# A saved folder names its topics, and the two builds share a broker.
# bats test_tags=release-only
@test "a position of format 1 goes on, and knows its topic from then on" {
    IN=format-1-numbers
    local counter="cl-read -t $IN -e | $COUNT"
    cp -r "$ROOT/tests/job-format/topic" job
    remake 1 1 3
    job "$counter"
    assert_prints
    cp -r job before
    numbered 4 4 | produce "$IN"
    job "$counter"
    assert_prints '{"n":4}'
    remake 1 1 5
    try cl-job before "$counter"
    assert_changed_at 2
}

# bats test_tags=release-only
@test "a topic that a job of format 1 wrote may hold others' keys, so a rebuild deletes none" {
    local commits=commits-$SRANDOM
    IN=format-1-rows OUT=format-1-upserts
    local fewer="cl-read -t $IN -e -w 'n < 3' | cl-write -t $OUT -k n"
    cp -r "$ROOT/tests/job-format/keyed-topic" job
    topic "$commits" 1 cleanup.policy compact
    echo 'clpipe-bcbc5e4cb744f73c {"attempt":1,"number":2}' | produce "$commits" -K ' '
    remake 1 1 3
    delete "$OUT"
    numbered 1 3 | cl-write -t "$OUT" -k n --create 1
    job --commit-topic "$commits" --rebuild "$fewer"
    assert_fails_like '*--force*'
    assert_equal "$(consume "$OUT" | wc -l)" 3
    job --commit-topic "$commits" --rebuild --force "$fewer"
    assert_equal "$status $(consume "$OUT" -K ' ' | tail -n +4)" '0 {"n":3} NULL'
}
