#!/usr/bin/env bats

load helpers

@test "cl-dedup prints a key's row whenever it changes" {
    given '+I {"k":1,"v":1}' '+I {"k":2,"v":1}' '-U {"k":1,"v":1}' '+U {"k":1,"v":2}'
    try cl-dedup -k k in
    assert_prints '{"k":1,"v":1}' '{"k":2,"v":1}' '{"k":1,"v":2}'
}

@test "cl-dedup never prints the same row twice running" {
    given '{"k":1,"v":1}' '{"v":1.0,"k":1}' '+I {"k":1,"v":1}' '{"k":1,"v":2}' '{"k":1,"v":1}'
    try cl-dedup -k k in
    assert_prints '{"k":1,"v":1}' '{"k":1,"v":2}' '{"k":1,"v":1}'
}

@test "when a key's last row goes, it is printed with _deleted" {
    given '+I {"k":1,"v":1.50}' '-D {"k":1,"v":1.5}' '+I {"k":1,"v":1.50}'
    try cl-dedup -k k in
    assert_prints '{"k":1,"v":1.50}' '{"k":1,"v":1.50,"_deleted":true}' '{"k":1,"v":1.50}'
}

@test "--mark puts 0 or 1 on every row" {
    given '+I {"k":1}' '-D {"k":1}'
    try cl-dedup -k k --mark is_deleted in
    assert_prints '{"k":1,"is_deleted":0}' '{"k":1,"is_deleted":1}'
}

@test "an update that changes its key deletes the old key first" {
    given '+I {"k":1}' '-U {"k":1}' '+U {"k":2}'
    try cl-dedup -k k in
    assert_prints '{"k":1}' '{"k":1,"_deleted":true}' '{"k":2}'
}

@test "a key's row is its newest surviving one" {
    given '+I {"k":1,"v":1}' '+I {"k":1,"v":2}' '+I {"k":1,"v":3}' \
        '-D {"k":1,"v":2}' '-D {"k":1,"v":3}'
    try cl-dedup -k k in
    assert_prints '{"k":1,"v":1}' '{"k":1,"v":2}' '{"k":1,"v":3}' '{"k":1,"v":1}'
}

@test "when ranks swap and the key is the item, both items end up live" {
    given '+I {"item":"a","r":1}' '+I {"item":"b","r":2}' \
        '-U {"item":"a","r":1}' '+U {"item":"b","r":1}' \
        '-U {"item":"b","r":2}' '+U {"item":"a","r":2}'
    try cl-dedup -k item in
    assert_prints '{"item":"a","r":1}' '{"item":"b","r":2}' \
        '{"item":"a","r":1,"_deleted":true}' '{"item":"b","r":1}' '{"item":"a","r":2}'
}

@test "without -k, +I and +U print, -U does not, and -D prints marked" {
    given '+I {"v":1}' '-U {"v":1}' '+U {"v":2}' '-D {"v":2}' '{"v":3}' '+I {}' '-D {}'
    try cl-dedup in
    assert_prints '{"v":1}' '{"v":2}' '{"v":2,"_deleted":true}' '{"v":3}' '{}' '{"_deleted":true}'
}

@test "cl-dedup --final prints the live rows, keys in order of first arrival" {
    given '{"k":"z","v":1}' '+I {"k":"gone"}' '{"k":"a"}' '-D {"k":"gone"}' '{"k":"z","v":2}'
    try cl-dedup -k k --final in
    assert_prints '{"k":"z","v":2}' '{"k":"a"}'
}

@test "cl-dedup --final without -k prints every live row, duplicates too" {
    given '+I {"v":1}' '+I {"v":1}' '+I {"v":1}' '+I {"v":2}' '-U {"v":2}' '+U {"v":3}' '-D {"v":1}'
    try cl-dedup --final in
    assert_prints '{"v":1}' '{"v":1}' '{"v":3}'
}

@test "cl-dedup --every prints only each key's latest row" {
    given '{"k":1,"v":1}' '+I {"k":2}' '{"k":1,"v":2}' '-D {"k":2}'
    try cl-dedup -k k --every 1h in
    assert_prints '{"k":1,"v":2}'
}
