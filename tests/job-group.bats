#!/usr/bin/env bats
# cl-job --group on a real broker. Each member is a process tree of its own.
# bats file_tags=broker

load helpers
load kafka
load job

BY_USER="cl-agg -k user -s 'count(*) as n'"

# fill FIRST LAST: writes rows for five users, keyed by user.
fill() {
    seq "$1" "$2" | awk '{ printf "%d|{\"user\":%d,\"item\":%d}\n", $1 % 5, $1 % 5, $1 * $1 % 23 }' |
        produce "$IN" -K '|'
}

begin() {
    topic "$IN" "$1"
    topic "$OUT" 2
}

# together COUNT COMMAND...: runs that many copies at once. Each must succeed.
together() {
    local pids=() pid
    while ((${#pids[@]} < $1)); do
        background "${@:2}"
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
}

# The live rows of the output topic, as a consumer of upserts ends up with them.
table() {
    consume "$OUT" -f '%k %s\n' |
        awk '{ rows[$1] = $2 } END { for (key in rows) if (rows[key] != "NULL") print rows[key] }' | sort
}

@test "members join, leave, die and pause while input flows, and each row counts once" {
    crash members topic topic --count "${CL_TEST_EFFORT:-1}"
    assert_exactly_once
}

@test "with -e the members stop when the group has caught up, and resume" {
    local pipeline="cl-read -t $IN -e | $BY_USER | cl-write -t $OUT -k user"
    begin 4
    for last in 50 100; do
        fill $((last - 49)) "$last"
        together 2 cl-job --group "$IN" --partitioned-by user job "$pipeline"
        assert_equal "$(table)" "$(printf "{\"user\":%d,\"n\":$((last / 5))}\n" 0 1 2 3 4)"
    done
    assert_equal "$(consume "$OUT" | wc -l) $(status_of lag)" '100 0'
}

@test "two levels, with a shuffle between them, give the table of one pipeline" {
    local top="cl-topn -o 'n desc, item' -n 5 -r rank"
    begin 6
    topic "$IN-shuffle" 3
    for last in 300 600; do
        fill $((last - 299)) "$last"
        together 2 cl-job --group "$IN" partial "cl-read -t $IN -e --meta |
            cl-agg -k _partition,item -s 'count(*) as part' |
            cl-write -t $IN-shuffle --format changelog -k item"
        cl-job global "cl-read -t $IN-shuffle -e --format changelog |
            cl-agg -k item -s 'sum(part) as n' | $top | cl-write -t $OUT -k rank"
        try pipeline "cl-read -t $IN -e | cl-agg -k item -s 'count(*) as n' | $top --final | sort"
        assert_equal "$(table)" "$output"
        assert_equal "$(table | wc -l)" 5
    done
}

@test "a pipeline that would be wrong when split is refused, with the way out" {
    local wrong='would be wrong when split, since rows with one key may be in several partitions.'
    local declare='If the topic is partitioned by fields of its -k, name them with --partitioned-by'
    local merge='or put _partition in -k (with cl-read --meta), send the partial results through cl-write --format changelog -k KEY, and merge them in a second job'
    local read="cl-read -t $IN -e" write="cl-write -t $OUT --format changelog"
    begin 2
    fill 1 10
    job --group "$IN" "$read | cl-agg -s 'sum(item)' | $write"
    assert_exit 1 "cl-job: stage 2, cl-agg, $wrong $declare; $merge"
    job --group "$IN" "$read | cl-agg -k _partition -s 'sum(item)' | $write"
    assert_exit 1 "cl-job: stage 2, cl-agg, $wrong $declare; $merge"
    job --group "$IN" --partitioned-by user "$read | cl-topn -k item -n 1 | $write"
    assert_exit 1 "cl-job: stage 2, cl-topn, $wrong Its -k needs the fields user; $merge"
    job --group "$IN" --partitioned-by user "$read | cl-filter -s 'item as user' | $BY_USER | $write"
    assert_exit 1 "cl-job: stage 3, cl-agg, $wrong Its -k needs the fields user; $merge"
    job --group "$IN" "$read --meta | cl-agg -k _partition,item -s 'count(*)' | cl-write -t $OUT -k item"
    assert_exit 1 "cl-job: stage 3, cl-write, $wrong $declare; $merge"
    for end in 'cl-write -o out' cat; do
        job --group "$IN" "$read | $end"
        assert_exit 1 'cl-job: the members of a group cannot share -o FILE or standard output, where nothing stops a member that was taken for dead. End with cl-write -t TOPIC, and let a cl-job without --group copy that topic to the file'
    done
    job --group "$IN" "$read -p 0 | $write"
    assert_exit 1 'cl-job: a group shares out the partitions of one topic, so its pipeline starts with cl-read -t TOPIC, without -p'
    assert_equal "$(consume "$OUT")$(ls job)" lock
}

@test "a member with another query, another group or none is refused" {
    local pipeline="cl-read -t $IN -e | cl-write -t $OUT"
    begin 1
    cl-job --group "$IN" job "$pipeline"
    job --group "$IN" --partitioned-by user --rebuild "${pipeline/|/| cl-dedup -k user |}"
    assert_fails_like "cl-job: the query has changed, *a group can be neither upgraded nor rebuilt"
    job --group "$IN" --rebuild "${pipeline/-e/-e --meta -s user}"
    assert_prints
    job --group other "$pipeline"
    assert_exit 1 "cl-job: $PWD/job belongs to the group $IN; use another folder, or --reset"
    job "$pipeline"
    assert_exit 1 "cl-job: $PWD/job belongs to a group; run it with --group $IN"
}

@test "more partitions are refused where keys would leave their state, running or not" {
    local pipeline="cl-read -t $IN | $BY_USER | cl-write -t $OUT -k user"
    local refusal="$IN has 3 partitions, and had 2 when the job began, so keys would move away from their state. Copy the topic to one that is partitioned afresh (cl-read | cl-write -k KEY), and run on that with a new folder"
    begin 2
    fill 1 10
    start cl-job --group "$IN" --partitioned-by user --interval 500ms job "$pipeline"
    wait_until has_messages "$OUT" 10
    admin grow "$IN" 3
    wait_until has_partitions "$IN" 3
    fill 11 20
    finish
    assert_fails_like "cl-job: *$refusal"
    job --group "$IN" --partitioned-by user "$pipeline"
    assert_exit 1 "cl-job: $refusal"
    assert_equal "$(consume "$OUT" | wc -l)" 10
}

@test "more partitions are taken up where the state is by _partition" {
    local pipeline="cl-read -t $IN --meta | cl-agg -k _partition -s 'count(*) as n' | cl-write -t $OUT -k _partition"
    begin 1
    fill 1 2
    start cl-job --group "$IN" --interval 200ms job "$pipeline"
    wait_until has_messages "$OUT" 2
    admin grow "$IN" 2
    wait_until has_partitions "$IN" 2
    numbered 1 3 | produce "$IN" -p 1
    wait_until has_messages "$OUT" 5
    stop
    assert_prints
    assert_equal "$(table)" "$(lines '{"_partition":0,"n":2}' '{"_partition":1,"n":3}')"
}

@test "--status shows each partition's owner and lag" {
    begin 2
    numbered 1 3 | produce "$IN" -p 1
    start cl-job --group "$IN" --interval 200ms job "cl-read -t $IN | cl-write -t $OUT"
    wait_until has_status 'partitions[2].offset' 3
    assert_equal "$(status_of 'partitions[1].owner') $(status_of 'partitions[2].owner')" \
        "\"$HOSTNAME-$(runner)\" \"$HOSTNAME-$(runner)\""
    stop
    assert_prints
    numbered 1 5 | produce "$IN" -p 1
    assert_equal "$(status_of 'array[partitions[1].lag, partitions[2].lag, lag]')" '[0,5,5]'
    assert_equal "$(status_of 'partitions[2].owner')" null
}

@test "a member that is paused while it appends rejects holds up no other, and repeats none" {
    local pipeline="cl-read -t $IN -X session.timeout.ms=6000 --rejects bad | cl-write -t $OUT"
    begin 1
    lines first '{"n":1}' | produce "$IN"
    fault pause 'cl-job write bad' 1
    start "${FAULTY[@]}" cl-job --group "$IN" --interval 200ms job "$pipeline"
    local sleeper
    sleeper=$(runner)
    wait_until is_in_state "$sleeper" T
    lines second '{"n":2}' | produce "$IN"
    start cl-job --group "$IN" --interval 200ms job "$pipeline"
    wait_until has_messages "$OUT" 2
    kill -CONT "$sleeper"
    wait_until has_lines bad 2
    kill "$sleeper"
    wait "$sleeper"
    stop
    cl-job --group "$IN" job "${pipeline/-X/-e -X}"
    assert_equal "$(cl-filter -s record bad)" "$(lines '{"record":"first"}' '{"record":"second"}')"
    assert_equal "$(consume "$OUT" | sort)" "$(numbered 1 2)"
}

@test "a bad record stops the member, and is named once" {
    begin 2
    echo oops | produce "$IN" -p 1
    job --group "$IN" "cl-read -t $IN -e | cl-write -t $OUT"
    assert_exit 1 "cl-read: ${IN}[1]@0: invalid JSON at character 1: expected a value" "cl-job: partition 1: the pipeline failed; $RESUMES"
}

@test "a member that fails aborts for its other partitions too, so that it holds up no consumer" {
    topic "$IN" 2
    topic "$OUT"
    numbered 1 3 | produce "$IN" -p 0
    start cl-job --group "$IN" --interval 10m job "cl-read -t $IN | cl-write -t $OUT"
    wait_until has_uncommitted 3
    echo oops | produce "$IN" -p 1
    finish
    assert_fails_like '*partition 1: the pipeline failed*'
    echo later | produce "$OUT"
    wait_until has_messages "$OUT" 1
    assert_equal "$(consume "$OUT")" later
}

@test "a member with another folder is refused, and the group's own may be reset" {
    local pipeline="cl-read -t $IN -e | cl-write -t $OUT"
    begin 2
    fill 1 10
    cl-job --group "$IN" job "$pipeline"
    try cl-job --group "$IN" other "$pipeline"
    assert_exit 1 "cl-job: the group $IN belongs to a job in another folder, so this member would repeat its output. Give all members one folder, on storage that they share; to start over in a new folder, use a new name for the group"
    assert_equal "$(consume "$OUT" | wc -l)" 10
    cl-job --reset job
    cl-job --group "$IN" job "$pipeline"
    assert_equal "$(consume "$OUT" | wc -l)" 20
}

@test "of two members that start at once with different folders, one does all the work" {
    local pipeline="cl-read -t $IN -e | cl-write -t $OUT" other_status=0
    begin 4
    fill 1 20
    background cl-job --group "$IN" other "$pipeline" 2>/dev/null
    local other=$!
    job --group "$IN" "$pipeline"
    wait "$other" || other_status=$?
    assert_equal "$((status + other_status)) $(consume "$OUT" | wc -l)" '1 20'
}
