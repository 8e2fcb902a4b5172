#!/usr/bin/env bats
# What scripts/fuzz has found, each as the shortest command that shows it.

load helpers

@test "bytes that are not UTF-8 never reach a record" {
    printf 'caf\351\n' >$'caf\351'
    try pipeline "cl-read --format text --meta caf* | cl-filter -s 'value, _topic'"
    assert_prints '{"value":"caf�","_topic":"caf�"}'
}
