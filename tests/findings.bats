#!/usr/bin/env bats
# What scripts/fuzz has found, each as the shortest command that shows it.

load helpers

@test "bytes that are not UTF-8 never reach a record" {
    printf 'caf\351\n' >$'caf\351'
    try pipeline "cl-read --format text --meta caf* | cl-filter -s 'value, _topic'"
    assert_prints '{"value":"caf�","_topic":"caf�"}'
}

@test "merging windows copies a short spelling without reading past it" {
    given '{"t":"2020-07-31 14:46:00","v":1.50}'
    try pipeline "cl-agg --window 'cumulate(t, 20s, 1m)' -s 'max(v) as v' --final in | cl-filter -s v"
    assert_prints '{"v":1.50}' '{"v":1.50}' '{"v":1.50}'
}
