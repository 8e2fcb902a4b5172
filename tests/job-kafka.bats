#!/usr/bin/env bats
# cl-job on a real broker, with kcat as the reader.
# bats file_tags=broker

load helpers
load kafka
load job

# Sets $TO_TOPIC, and gives its job three rows behind it and a fourth waiting.
begin() {
    TO_TOPIC="cl-read -t $IN -e | $COUNT | cl-write -t $OUT"
    topic "$IN"
    topic "$OUT"
    numbered 1 3 | produce "$IN"
    cl-job "$@" job "$TO_TOPIC"
    numbered 4 4 | produce "$IN"
}

assert_published() {
    assert_equal "$(consume "$OUT")" "$(numbered 1 "$1")"
}

assert_goes_on() {
    job "$@" "$TO_TOPIC"
    assert_prints
    assert_published 4
}

@test "each run goes on where the last one committed, and a consumer sees it at once" {
    begin
    assert_published 3
    assert_equal "$(status_of 'partitions[1]')" \
        "{\"topic\":\"$IN\",\"partition\":0,\"offset\":3,\"end\":4,\"lag\":1}"
    assert_goes_on
    assert_goes_on
    assert_equal "$(status_of lag)" 0
}

@test "the offsets go to a consumer group, and the job does not depend on them" {
    begin --offsets-group "$IN"
    try cl-read -t "$IN" -e --from "group:$IN"
    assert_prints '{"n":4}'
    admin commit "$IN" 1
    assert_goes_on --offsets-group "$IN"
}

# A short run commits twice while its client is still finding the group's coordinator.
@test "the group gets the last offsets of a short run, not its first" {
    topic "$IN"
    numbered 1 3 | produce "$IN"
    for run in {1..20}; do
        cl-job --offsets-group "$IN-$run" "job-$run" "cl-read -t $IN -e" >/dev/null
        try cl-read -t "$IN" -e --from "group:$IN-$run"
        assert_prints
    done
}

@test "--from counts only in the first run, and an added partition is read whole" {
    topic "$IN"
    numbered 8 9 | produce "$IN"
    job "cl-read -t $IN -e --from latest"
    assert_prints
    numbered 1 1 | produce "$IN"
    job "cl-read -t $IN -e --from latest"
    assert_prints '{"n":1}'
    admin grow "$IN" 2
    wait_until has_partitions "$IN" 2
    numbered 2 4 | produce "$IN" -p 1
    job "cl-read -t $IN -c 2 --from latest"
    assert_prints '{"n":2}' '{"n":3}'
    job "cl-read -t $IN -e --from latest"
    assert_prints '{"n":4}'
}

@test "offsets lost to retention are refused, until --skip-removed" {
    begin
    numbered 5 5 | produce "$IN"
    admin expire "$IN" 4
    job "$TO_TOPIC"
    assert_exit 1 "cl-read: the job cannot go on without losing messages to retention, or to a topic that was made anew: ${IN}[0]: offset 3 has expired, and the oldest is 4; --skip-removed starts at the oldest message that is left" \
        "cl-job: the pipeline failed; $RESUMES"
    assert_published 3
    job "${TO_TOPIC/-e/-e --skip-removed}"
    assert_prints
    assert_published 4
}

@test "a folder and a cluster that disagree are refused" {
    begin
    job --commit-topic "$OUT-commits" "$TO_TOPIC"
    assert_exit 1 "cl-job: the topic $OUT-commits has no record of this job's checkpoint 2: it was deleted, or this is another cluster. To start over, use --reset"
    cp -a job backup
    assert_goes_on
    try cl-job backup "$TO_TOPIC"
    assert_fails_like "cl-job: the last committed checkpoint is damaged or gone: *$START_OVER"
    assert_goes_on
}

@test "a failed run aborts, so that it holds up no consumer" {
    begin
    start cl-job --interval 10m job "${TO_TOPIC/-e/}"
    wait_until has_uncommitted 4
    echo oops | produce "$IN"
    finish
    assert_exit 1 "cl-read: ${IN}[0]@4: invalid JSON at character 1: expected a value" "cl-job: the pipeline failed; $RESUMES"
    echo later | produce "$OUT"
    wait_until has_messages "$OUT" 4
    assert_equal "$(consume "$OUT")" "$(numbered 1 3; echo later)"
}

@test "SIGTERM commits what has been read" {
    begin
    start cl-job --interval 10m job "${TO_TOPIC/-e/}"
    wait_until has_uncommitted 4
    assert_published 3
    stop
    assert_prints
    assert_published 4
}

@test "an old writer that wakes in its commit is fenced" {
    begin
    fault pause 'cl-write commit transaction' 2
    start "${FAULTY[@]}" cl-job job "$TO_TOPIC"
    wait_until has_lines steps 2
    local writer
    writer=$(stage cl-write)
    wait_until is_in_state "$writer" T
    # As on storage whose locks lapse with a host that seems dead.
    rm job/lock
    assert_goes_on
    kill -CONT "$writer"
    finish
    assert_exit 1 'cl-write: Kafka has fenced this writer: another run of the job has taken over, or the transaction was open for longer than transaction.timeout.ms' \
        "cl-job: the pipeline failed; $RESUMES"
    assert_goes_on
}

@test "an old runner that wakes after its commit cannot set the job back" {
    begin
    fault pause 'cl-job rename current.json' 1
    start "${FAULTY[@]}" cl-job job "$TO_TOPIC"
    wait_until is_in_state "$(runner)" T
    rm job/lock
    assert_goes_on
    kill -CONT "$(runner)"
    finish
    assert_equal "$status" 1
    assert_goes_on
}

@test "a full disk during a snapshot publishes nothing" {
    begin
    fault full 'cl-agg write *.state' 1
    try "${FAULTY[@]}" cl-job job "$TO_TOPIC"
    assert_exit 1 "cl-agg: cannot write $PWD/job/2-4.2.state: No space left on device" \
        "cl-job: the pipeline failed; $RESUMES"
    assert_published 3
    assert_goes_on
}

@test "--once writes to a topic all or nothing" {
    topic "$OUT"
    try cl-job --once "{ seq -f '{\"n\":%.0f}' 9; false; } | cl-write -t $OUT"
    assert_exit 1 'cl-job: the pipeline failed; nothing was published'
    has_uncommitted 9
    try cl-job --once "seq -f '{\"n\":%.0f}' 3 | cl-write -t $OUT"
    assert_prints
    assert_published 3
}

@test "a password may change, and never reaches the folder" {
    begin
    echo ssl.key.password=hunter3 >client.conf
    job "${TO_TOPIC//-t /-X sasl.password=hunter2 -F client.conf -t }"
    assert_prints
    assert_published 4
    run -1 grep -r hunter job
}

@test "the rows behind upserts outlive a run" {
    topic "$IN"
    lines 'a|{"n":1}' 'b|{"n":2}' | produce "$IN" -K '|'
    job "cl-read -t $IN -e --format upsert"
    assert_prints '+I {"n":1}' '+I {"n":2}'
    lines 'a|{"n":3}' 'b|' | produce "$IN" -K '|' -Z
    job "cl-read -t $IN -e --format upsert"
    assert_prints '-U {"n":1}' '+U {"n":3}' '-D {"n":2}'
}

@test "windows stay open at the end of a run, and a partition keeps holding the watermark" {
    local pipeline="cl-read -t $IN -e --watermark 'to_timestamp_ltz(n, 0)' |
        cl-agg --window 'tumble(to_timestamp_ltz(n, 0), 10s)' -s 'count(*) as n' --final |
        cl-filter -s n | cl-write"
    topic "$IN" 2
    numbered 1 25 | produce "$IN" -p 0
    numbered 1 2 | produce "$IN" -p 1
    job "$pipeline"
    assert_prints
    numbered 3 12 | produce "$IN" -p 1
    job "$pipeline"
    assert_prints '{"n":18}'
}

@test "a kill at each call of a transaction loses and repeats nothing" {
    crash steps topic topic --steps '* transaction*'
    assert_exactly_once
}

@test "a kill at other steps of a commit loses and repeats nothing" {
    crash steps file topic --steps 'cl-job @(rename|unlink|write) !(socket*|*.part-*)'
    assert_exactly_once
}

@test "kills at random moments lose and repeat nothing" {
    local kills=$((10 * ${CL_TEST_EFFORT:-1}))
    for ends in 'topic topic' 'topic file' 'file topic'; do
        crash processes "${ends% *}" "${ends#* }" --count "$kills"
        assert_exactly_once
    done
}

@test "without the transaction, the same kills repeat rows" {
    crash steps file topic --steps 'cl-write record transaction' --no-transactions
    assert_fails_like "not exactly once: *"
}
