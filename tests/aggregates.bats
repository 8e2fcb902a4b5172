#!/usr/bin/env bats
# The aggregates that collect, pick or estimate.

load helpers

ALL='collect(v) as c, array_agg(v) as a, json_arrayagg(v) as j, json_objectagg(k value v) as o,
    approx_count_distinct(v) as n, median(v) as m, max_by(k, v) as hi, min_by(k, v) as lo'

@test "retracted rows leave what the other rows alone give" {
    given '+I {"k":"a","v":9}' '+I {"k":"b","v":2}' '+I {"k":"c","v":null}' '+I {"k":"d","v":2}' \
        '+I {"k":"e","v":1}' '-D {"k":"a","v":9.0}' '-U {"k":"e","v":1}' '+U {"k":"e","v":5}' \
        '-D {"k":"c"}'
    local want='{"c":{"2":2,"5":1},"a":[2,2,5],"j":"[2,2,5]","o":"{\"b\":2,\"d\":2,\"e\":5}","n":2,"m":2,"hi":"e","lo":"b"}'
    try cl-agg -s "$ALL" --final in
    assert_prints "$want"
    cl-agg -s "$ALL" in >changes
    try cl-dedup --final changes
    assert_prints "$want"
}

@test "hopping windows and merged sessions give what their rows alone give" {
    seq 0 199 | jq -c '{k: "k\(.)", v: (. * 7 % 13), ts: (. * 37 % 200 | todate)}' >in
    local list
    for list in "$ALL" 'collect(v) as c, approx_count_distinct(v) as n, max_by(k, v) as hi'; do
        cl-filter -w "ts >= timestamp '1970-01-01 00:01:00' and ts < timestamp '1970-01-01 00:03:00'" in |
            cl-agg -s "$list" --final >alone
        cl-agg --window 'hop(ts, 1m, 2m)' -s "$list" --final in |
            jq -c 'select(.window_start == "1970-01-01 00:01:00") | del(.window_start, .window_end)' |
            diff - alone
        cl-agg --window 'session(ts, 2s)' -s "$list" --final in | jq -c 'del(.window_start, .window_end)' |
            diff - <(cl-agg -s "$list" --final in)
    done
}

@test "approx_count_distinct is near on many facts in bounded state, and exact on changes" {
    numbered 1 100000 >in
    cl-job j "cl-read in | cl-agg -s 'approx_count_distinct(n) as n' --every 1h" >out
    cl-dedup --final out | jq -e '.n > 96000 and .n < 104000'
    (($(du -sk --apparent-size j | cut -f1) < 1500))
    sed 's/^/+I\t/' in >changes
    head -n 99000 in | sed 's/^/-D\t/' >>changes
    try cl-agg -s 'approx_count_distinct(n) as n' --final changes
    assert_prints '{"n":1000}'
}

@test "approx_count_distinct does not depend on retracted rows that came before its facts" {
    numbered 1 30000 >facts
    { numbered 29001 35000 | sed 's/^/+I\t/' && numbered 29001 35000 | sed 's/^/-D\t/' | tail -n 5000; } >changes
    cl-agg -s 'approx_count_distinct(n) as n' --final changes facts |
        diff - <(cl-agg -s 'approx_count_distinct(n) as n' --final facts)
}

@test "approx_count_distinct of merged panes equals that of their rows" {
    seq 0 39999 | jq -c '{n: ., ts: (. % 120 | todate)}' >in
    cl-agg --window 'hop(ts, 1m, 2m)' -s 'approx_count_distinct(n) as n' --final in |
        jq -c 'select(.window_start == "1970-01-01 00:00:00") | {n}' |
        diff - <(cl-agg -s 'approx_count_distinct(n) as n' --final in)
}

@test "a job keeps these aggregates from run to run" {
    given '{"k":"a","v":9}' '{"k":"b","v":2}'
    cl-job j "cl-read in | cl-agg -s '$ALL'" >out
    lines '{"k":"c","v":2}' >>in
    cl-job j "cl-read in | cl-agg -s '$ALL'" >>out
    cl-dedup --final out | diff - <(cl-agg -s "$ALL" --final in)
}

@test "max_by ranks as max does, skips NULLs, and breaks a tie by the value" {
    given '{"k":"a","v":"9"}' '{"k":"c","v":"10"}' '{"k":"b","v":"10"}' '{"v":99}' '{"k":"z"}'
    try cl-agg -s 'max_by(k, v) as a, max_by(k, as_string(v)) as b' --final in
    assert_prints '{"a":"c","b":"a"}'
}

@test "json_objectagg refuses a key that is repeated or NULL" {
    given '{"k":"a","v":1}' '{"k":"a","v":2}'
    try cl-agg -s 'json_objectagg(k value v) as o' in
    [[ $status == 1 && ${stderr?} == *'has the key "a" twice'* ]]
    given '{"v":1}'
    try cl-agg -s 'json_objectagg(k value v) as o' in
    [[ $status == 1 && ${stderr?} == *'k is null, not a name'* ]]
}

@test "a percentile with a frequency equals that of the repeated rows" {
    seq 0 99 | jq -c '{v: (. * 37 % 41), w: (. % 7 - 1), ts: (. * 13 % 100 | todate)}' >in
    # shellcheck disable=SC2016
    local repeat='. as $row | range(.w) | $row'
    local weighted='percentile(v, 0.37, w) as p' plain='percentile(v, 0.37) as p'
    diff <(cl-agg --window 'session(ts, 3s)' -s "$weighted" --final in | jq .p) \
        <(jq -c "$repeat" in | cl-agg -s "$plain" --final | jq .p)
    { sed 's/^/+I\t/' in && head -n 81 in | sed 's/^/-D\t/'; } >changes
    tail -n 19 in | jq -c "$repeat" | cl-agg -s "$plain" --final >want
    cl-agg -s "$weighted" --final changes | diff want -
    cl-sql --final -e "CREATE TABLE t (v INT, w INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
        SELECT percentile(v, ARRAY[0.37], w)[1] AS p FROM t" | jq .p |
        diff - <(cl-agg -s "$weighted" --final in | jq .p)
}
