#!/usr/bin/env bats
# Changing a job that reads and writes topics, on a real broker.
# bats file_tags=broker

load helpers
load kafka
load job
load change

# begin STAGES [READ_OPTION]: runs a job with a keyed writer on three keys.
begin() {
    topic "$OUT"
    rows a=1 b=2 a=3 c=10 | produce "$IN"
    cl-job job "cl-read -t $IN -e ${2:-} | $1 | cl-write -t $OUT -k k"
    sent=$(consume "$OUT" | wc -l)
}

# rebuild STAGES [READ_OPTION]
rebuild() {
    job --rebuild "cl-read -t $IN -e ${2:-} | $1 | cl-write -t $OUT -k k"
}

assert_sent() {
    assert_equal "$(consume "$OUT" -K ' ' | tail -n "+$((sent + 1))")" "$(lines "$@")"
}

@test "a live job is rebuilt with upserts and tombstones, and goes on" {
    topic "$IN" 2
    begin "$SUMS"
    start cl-job --rebuild --interval 50ms job "cl-read -t $IN -w 'v < 3' | $SUMS | cl-write -t $OUT -k k"
    wait_until has_messages "$OUT" $((sent + 2))
    rows b=1 | produce "$IN"
    wait_until has_messages "$OUT" $((sent + 3))
    stop
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 1, deleted: 1, unchanged: 1'
    assert_sent '{"k":"c"} NULL' '{"k":"a"} {"k":"a","s":1}' '{"k":"b"} {"k":"b","s":3}'
}

@test "the replay starts where the job began" {
    topic "$IN"
    rows z=1 | produce "$IN"
    cl-job job "cl-read -t $IN -e --from latest | $SUMS | cl-write -t $OUT -k k --create 1"
    rows a=1 a=2 | produce "$IN"
    cl-job job "cl-read -t $IN -e --from latest | $SUMS | cl-write -t $OUT -k k"
    admin expire "$IN" 1
    sent=2
    rebuild "cl-agg -k k -s 'count(*) as n'" '--from latest'
    assert_sent '{"k":"a"} {"k":"a","n":2}'
}

@test "a writer of facts reads its topic back, unless others have written to it" {
    topic "$IN"
    begin cat
    rebuild "cl-filter -w 'v < 3'"
    assert_sent '{"k":"c"} NULL' '{"k":"a"} {"k":"a","v":1}'
    echo '{"k":"x"}|{"k":"x"}' | produce "$OUT" -K '|'
    rebuild cat
    assert_fails_like '*those of other writers would be deleted*'
}

@test "a topic of more keys than the job can list, each sent twice, is proven its own" {
    topic "$OUT"
    numbered 1 80000 | cl-filter -s 'n % 40000 as k, n as v' >in
    cl-job job "cl-read in | cl-write -t $OUT -k k"
    job --rebuild "cl-read in -w 'k > 0' | cl-write -t $OUT -k k"
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 0, deleted: 1, unchanged: 39999'
    job --rebuild "cl-read in -w 'k > 1' | cl-write -t $OUT -k k"
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 0, deleted: 1, unchanged: 39998'
    echo '{"k":-1}|{"k":-1}' | produce "$OUT" -K '|'
    job --rebuild "cl-read in -w 'k > 1 and v > 0' | cl-write -t $OUT -k k"
    assert_fails_like '*the key {"k":-1} would be deleted*--force*'
}

@test "input that has expired is a refusal, and the old job goes on" {
    topic "$IN"
    begin "$SUMS"
    admin expire "$IN" 2
    rebuild "$SUMS -w 'v > 0'"
    assert_fails_like "*cannot rebuild, since the input is not all there: $IN*offset 0 has expired*"
    job "cl-read -t $IN -e | $SUMS | cl-write -t $OUT -k k"
    assert_prints
    rebuild "$SUMS -w 'v > 0'" --skip-removed
    assert_sent '{"k":"b"} NULL' '{"k":"a"} {"k":"a","s":3}'
}

@test "a topic that was made again is not replayed" {
    topic "$IN"
    begin "$SUMS"
    admin delete "$IN" -
    wait_until topic "$IN"
    rows x=1 x=1 x=1 x=1 x=1 | produce "$IN"
    rebuild "$SUMS -w 'v > 0'"
    assert_fails_like '*the topic was made again*'
    assert_sent
}

@test "a topic without keys is refused, and another topic gets everything" {
    topic "$IN"
    topic "$OUT"
    rows a=1 b=2 | produce "$IN"
    cl-job job "cl-read -t $IN -e | cl-write -t $OUT"
    job --rebuild "cl-read -t $IN -e -s v | cl-write -t $OUT"
    assert_fails_like '*cannot rebuild: the output would get its rows twice*'
    job --rebuild "cl-read -t $IN -e -s v | cl-write -t $OUT-2 --create 1"
    assert_equal "$(consume "$OUT-2")" "$(lines '{"v":1}' '{"v":2}')"
}

@test "a job without state may go from a file to a topic, and gain a topic but not lose one" {
    topic "$IN"
    topic "$IN-2"
    topic "$OUT"
    rows a=1 | produce "$IN"
    cl-job job "cl-read -t $IN -e | cl-write -o out"
    rows b=2 | produce "$IN-2"
    job "cl-read -t $IN,$IN-2 -e | cl-write -t $OUT"
    assert_prints
    assert_equal "$(consume "$OUT")" "$(rows b=2)"
    job "cl-read -t $IN-2 -e | cl-write -t $OUT"
    assert_is_changed
}

# Each call closes a segment, which the cleaner then may take.
has_compacted() {
    sleep 0.3
    echo 'z:{"k":"z","v":0}' | produce "$IN" -K :
    ! consume "$IN" -f '%o\n' | grep -x 0 >/dev/null
}

# bats test_tags=release-only
@test "a compacted topic is replayed only as upserts" {
    topic "$IN" 1 cleanup.policy compact segment.ms 100 min.cleanable.dirty.ratio 0.001
    lines 'a:{"k":"a","v":1}' 'a:{"k":"a","v":2}' | produce "$IN" -K :
    local rest="$SUMS | cl-dedup -k k"
    cl-job job "cl-read -t $IN -e | $rest"
    cl-job table "cl-read -t $IN -e --format upsert | $rest"
    WAIT_SECONDS=90 wait_until has_compacted
    job --rebuild "cl-read -t $IN -e -w 'v > 0' | $rest"
    assert_fails_like '*cannot rebuild, since the input is not all there: compaction has removed*'
    try cl-job --rebuild table "cl-read -t $IN -e --format upsert -w 'v > 0' | $rest"
    assert_exit 0 "$REBUILDING" 'cl-dedup: keys written: 0, deleted: 0, unchanged: 1'
}

@test "upserts by a schema are rebuilt" {
    topic "$IN"
    echo '{"type":"record","name":"r","fields":[{"name":"k","type":"string"},{"name":"s","type":"long"}]}' >r.avsc
    local write="cl-write -t $OUT -k k --create 1 --schema r.avsc"
    rows a=1 b=2 c=10 | produce "$IN"
    cl-job job "cl-read -t $IN -e | $SUMS | $write"
    job --rebuild "cl-read -t $IN -e -w 'v < 5' | cl-agg -k k -s 'sum(v * v) as s' | $write"
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 1, deleted: 1, unchanged: 1'
    try pipeline "cl-read -t $OUT -e --format upsert --schema r.avsc | cl-dedup --final | sort"
    assert_prints '{"k":"a","s":1}' '{"k":"b","s":4}'
}
