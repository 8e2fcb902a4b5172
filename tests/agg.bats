#!/usr/bin/env bats

load helpers
load live

@test "cl-agg prints +I for a new group, a pair for a change, and -D when it empties" {
    given '+I {"k":"a","v":10}' '+I {"k":"a","v":20}' '-D {"k":"a","v":10}' '-D {"k":"a","v":20}'
    try cl-agg -k k -s 'sum(v) as s' in
    assert_prints '+I {"k":"a","s":10}' '-U {"k":"a","s":10}' '+U {"k":"a","s":30}' \
        '-U {"k":"a","s":30}' '+U {"k":"a","s":20}' '-D {"k":"a","s":20}'
}

@test "cl-agg prints nothing for a record that leaves the result as it was" {
    given '{"v":5}' '{"v":3}' '{"v":5.0}' '{"v":null}'
    try cl-agg -s 'max(v) as hi' in
    assert_prints '+I {"hi":5}'
}

@test "cl-agg never shows the state between the halves of a pair" {
    given '+I {"v":1,"x":1}' '-U {"v":1,"x":1}' '+U {"v":1,"x":2}' '-U {"v":1,"x":2}' '+U {"v":7}'
    try cl-agg -s 'sum(v) as s' in
    assert_prints '+I {"s":1}' '-U {"s":1}' '+U {"s":7}'
}

@test "an update that changes its key moves the row between groups" {
    given '+I {"k":1}' '-U {"k":1}' '+U {"k":2}'
    try cl-agg -k k -s 'count(*) as n' in
    assert_prints '+I {"k":1,"n":1}' '-D {"k":1,"n":1}' '+I {"k":2,"n":1}'
}

@test "keys compare by value, and keep their first spelling" {
    given '{"k":1.0}' '{"k":1}' '{"k":"1"}' '{"k":"\u0061"}' '{"k":"a"}' '{"k":null}' '{}' \
        '{"k":{"a":1,"b":2}}' '{"k":{ "b":2.0, "a":1 }}' \
        '{"k":9007199254740993}' '{"k":9007199254740992}'
    try cl-agg -k k -s 'count(*) as n' --final in
    assert_prints '{"k":1.0,"n":2}' '{"k":"1","n":1}' '{"k":"\u0061","n":2}' '{"k":null,"n":2}' \
        '{"k":{"a":1,"b":2},"n":2}' '{"k":9007199254740993,"n":1}' '{"k":9007199254740992,"n":1}'
}

@test "a key is a list of expressions with optional names, printed before the aggregates" {
    given '{"a":{"b":"x"},"v":13}' '{"a":{"b":"X"},"v":3}'
    try cl-agg -k 'upper(a.b) as b, v % 10' -s 'count(*), max(v) - min(v) as gap' --final in
    assert_prints '{"b":"X","v % 10":3,"count(*)":2,"gap":10}'
}

@test "--final prints the groups that are left, as facts, in order of first arrival" {
    given '+I {"k":"z"}' '+I {"k":"gone"}' '+I {"k":"a"}' '-D {"k":"gone"}' '+I {"k":"m"}' '{"k":"z"}'
    try cl-agg -k k -s 'count(*) as n' --final in
    assert_prints '{"k":"z","n":2}' '{"k":"a","n":1}' '{"k":"m","n":1}'
}

@test "on empty input, only --final without -k prints a row" {
    try cl-agg -s 'count(*) as n, sum(v) as s' --final /dev/null
    assert_prints '{"n":0,"s":null}'
    try cl-agg -s 'count(*) as n' /dev/null
    assert_prints
    try cl-agg -k k -s 'count(*) as n' --final /dev/null
    assert_prints
}

@test "sums are exact, and a retraction leaves no residue" {
    given '+I {"v":0.1}' '+I {"v":1e30}' '+I {"v":1.2e-20}' '+I {"v":0.2}' \
        '-D {"v":1e30}' '-D {"v":1.2e-20}'
    try cl-agg -s 'sum(v) as s, avg(v) as mean' --final in
    assert_prints '{"s":0.3,"mean":0.15}'
}

@test "a sum neither wraps nor loses small terms" {
    given '{"a":9223372036854775807,"b":1e9}' '{"a":9223372036854775807,"b":1.2e-20}'
    try cl-agg -s 'sum(a) as a, sum(b) as b' --final in
    assert_prints '{"a":18446744073709551614,"b":1000000000.000000000000000000012}'
}

@test "min and max keep bytes, and order NULL, booleans, numbers, strings" {
    given '{"v":null,"w":1.10}' '{"v":"a","w":1e2}' '{"v":7}' '{"v":true}'
    try cl-agg -s 'min(v) as a, max(v) as b, min(w) as c, max(w) as d' --final in
    assert_prints '{"a":true,"b":"a","c":1.10,"d":1e2}'
}

@test "a fact stays in max when an equal change is retracted" {
    given '{"v":5}' '+I {"v":5}' '+I {"v":9}' '-D {"v":9}' '-D {"v":5}'
    try cl-agg -s 'max(v) as hi, count(distinct v) as n' --final in
    assert_prints '{"hi":5,"n":1}'
}

@test "a string that is no number is a bad record for sum" {
    given '{"price":"80"}' '{"price":"abc"}'
    try cl-agg -s 'sum(price) as s' in
    assert_output '+I {"s":80}' '!failed cl-agg'
    assert_exit 1 'cl-agg: in:2: price is "abc", not a number'
}

@test "a row that one aggregate rejects changes no other" {
    given '{"k":1,"v":1}' '{"k":1,"v":"x"}' '{"k":2,"v":"x"}'
    try cl-agg -k k -s 'count(*) as n, max(v) as hi, sum(v) as s' --final --rejects bad in
    assert_output '{"k":1,"n":1,"hi":1,"s":1}'
    assert_exit 0 'cl-agg: 2 bad records went to bad'
}

@test "a retraction that one aggregate cannot match changes no other" {
    given '+I {"v":1}' '+I {"v":2}' '-D {"v":3}'
    try cl-agg -s 'sum(v) as s, count(distinct v) as n' --final --rejects bad in
    assert_output '{"s":3,"n":2}'
    assert_exit 0 'cl-agg: 1 bad record went to bad'
}

@test "cl-agg refuses a field that is neither a key nor aggregated" {
    try cl-agg -k k -s 'v + count(*)' /dev/null
    assert_exit 2 'cl-agg: --select: column 1: v is neither a key nor inside an aggregate; add it to -k, or write something like last_value(v)'
}

@test "cl-agg refuses an aggregate inside an aggregate" {
    try cl-agg -s 'sum(count(*))' /dev/null
    assert_exit 2 'cl-agg: --select: column 5: count() is an aggregate, which belongs in cl-agg --select, outside any other aggregate'
}

@test "--every prints one change for each key, and the rest at the end of input" {
    given '+I {"k":1}' '+I {"k":2}' '+I {"k":1}' '+I {"k":3}' '-D {"k":3}'
    try cl-agg -k k -s 'count(*) as n' --every 1h in
    assert_prints '+I {"k":1,"n":2}' '+I {"k":2,"n":1}'
}

@test "--every prints while input pauses" {
    live_start "cl-agg -s 'count(*) as n' --every 20ms"
    live_send '{}'
    live_expect '+I {"n":1}'
    live_send '{}'
    live_expect '+I {"n":1}' '-U {"n":1}' '+U {"n":2}'
    live_end
    assert_exit 0
}

@test "--ttl forgets an idle group with a -D, and the key then starts afresh" {
    live_start "cl-agg -k k -s 'count(*) as n' --ttl 50ms"
    live_send '{"k":1}'
    live_expect '+I {"k":1,"n":1}' '-D {"k":1,"n":1}'
    live_send '{"k":1}'
    live_expect '+I {"k":1,"n":1}' '-D {"k":1,"n":1}' '+I {"k":1,"n":1}' '-D {"k":1,"n":1}'
    live_end
    assert_exit 0
}

@test "--ttl keeps a group that has not been idle that long" {
    given '{"k":1}'
    try cl-agg -k k -s 'count(*) as n' --ttl 1h in
    assert_prints '+I {"k":1,"n":1}'
}

@test "--ttl changes nothing in the results of changes while no key is idle" {
    local select='count(*) as n, sum(price) as s, max(price) as high, count(distinct behavior) as d'
    cl-gen clicks -n 3000 | cl-filter -s 'user_id % 300 as id, category_id % 40 as k, price, behavior' |
        cl-topn -k id -n 1 --last >in
    cl-agg -k k -s "$select" in >expected
    grep -q '^-D' expected
    cl-agg -k k -s "$select" --ttl 1h in | cmp - expected
    cl-agg -k k -s "$select" --ttl 1h --memory 1M --rejects rejects in | cmp - expected
}

@test "listagg with --every prints each group's net change, in the order of their first changes" {
    given '+I {"k":1,"v":"a"}' '+I {"k":2,"v":"b"}'
    local job="cl-read in | cl-agg -k k -s 'listagg(v) as v' --every 1h | cl-write --format changelog -o out"
    cl-job job "$job"
    lines '+I {"k":1,"v":"c"}' '-D {"k":2,"v":"b"}' '+I {"k":3,"v":"d"}' '-D {"k":3,"v":"d"}' \
        '+I {"k":1,"v":"e"}' >>in
    cl-job job "$job"
    assert_equal "$(tail -n +3 out)" \
        "$(lines '-U {"k":1,"v":"a"}' '+U {"k":1,"v":"a,c,e"}' '-D {"k":2,"v":"b"}')"
}

@test "listagg with --every prints a window before its watermark, and merged sessions once" {
    given '{"t":"2026-01-01 00:00:00","v":"a"}' '{"t":"2026-01-01 00:00:08","v":"b"}' \
        '{"t":"2026-01-01 00:00:04","v":"c"}' '!watermark 2026-01-01 00:01:00'
    try pipeline "cl-agg --window 'session(t, 5s)' -s 'listagg(v) as v' --every 1h in |
        cl-filter -s 'window_end, v'"
    assert_prints '+I {"window_end":"2026-01-01 00:00:13","v":"a,b,c"}' \
        '!watermark 2026-01-01 00:00:59.999'
}

@test "with listagg and --every, a result that cannot be computed is rejected when it is due" {
    given '{"k":1,"v":"1"}' '{"k":2,"v":"2"}' '{"k":1,"v":"3"}'
    local stage="cl-agg -k k -s 'cast(listagg(v) as int) as v' --every 1h"
    try pipeline "$stage --rejects bad in"
    assert_output '+I {"k":2,"v":2}'
    assert_exit 0 'cl-agg: 1 bad record went to bad'
    local command
    for command in "$stage in" "cl-job job \"cl-read in | $stage | cl-write --format changelog -o out\""; do
        try pipeline "$command"
        assert_equal "${status?} $(grep -c '^cl-agg: the result for {"k":1}' <<<"${stderr?}")" '1 1'
    done
}
