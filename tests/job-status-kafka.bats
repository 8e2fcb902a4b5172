#!/usr/bin/env bats
# The lag, the rejects and the dump of jobs on topics.
# bats file_tags=broker

load helpers
load kafka
load job

@test "the lag counts what a failed job has not committed, in new partitions too" {
    topic "$IN"
    numbered 1 3 | produce "$IN"
    echo taken >out
    job "cl-read -t $IN -e | cl-write -o out"
    assert_equal "$(status_of 'array[checkpoint, lag]') $(status_of state)" '[0,3] "failed"'
    job "cl-read -t $IN -e --from latest | cl-write -o out"
    assert_equal "$(status_of lag)" null

    job "cl-read -t $IN -e | cl-agg -s 'sum(n) as total'"
    lines '{"n":"x"}' '{"n":4}' | produce "$IN"
    job "cl-read -t $IN -e | cl-agg -s 'sum(n) as total'"
    assert_equal "$(status_of 'array[rows, lag]')" '[3,2]'
    admin grow "$IN" 2
    wait_until has_partitions "$IN" 2
    numbered 5 5 | produce "$IN" -p 1
    assert_equal "$(status_of lag)" 3
    cl-job --status --prometheus job | "$ROOT/scripts/promtool" check metrics
    cl-job --status --prometheus job |
        grep -xF "clpipe_job_lag_messages{folder=\"$PWD/job\",topic=\"$IN\",partition=\"1\"} 1"

    job "cl-read -t $IN -e | cl-agg -s 'sum(n) as total' --rejects bad"
    assert_equal "$(jq -c .source bad)" "[\"${IN}[0]@3-4\",\"${IN}[1]@0\"]"
}

@test "the lag counts a new topic that matches a pattern" {
    topic "$IN-a"
    numbered 1 3 | produce "$IN-a"
    job "cl-read --topic-pattern '$IN-.' -e"
    assert_equal "$(status_of lag)" 0
    topic "$IN-b" 2
    topic "$IN-other"
    numbered 1 2 | produce "$IN-b"
    numbered 1 5 | produce "$IN-other"
    assert_equal "$(status_of lag)" 2
}

@test "a group's counts and dump are those of all its partitions" {
    topic "$IN" 2
    topic "$OUT"
    numbered 1 3 | produce "$IN" -p 0
    numbered 1 2 | produce "$IN" -p 1
    job --group "$IN" "cl-read -t $IN -e --meta | cl-agg -k _partition -s 'count(*) as n' |
        cl-write -t $OUT -k _partition"
    assert_prints
    assert_equal "$(status_of 'array[rows, lag]') $(status_of state)" '[5,0] "idle"'
    try env -u CL_BROKERS cl-job --dump job
    assert_prints '{"_partition":0,"n":3}' '{"_partition":1,"n":2}'
}
