#!/usr/bin/env bats

load helpers

@test "cl-filter keeps the rows whose condition is true, not false or NULL" {
    given '{"price":61}' '{"price":60}' '{"price":null}' '{}' '{"price":"80"}'
    try cl-filter -w 'price > 60' in
    assert_prints '{"price":61}' '{"price":"80"}'
}

@test "cl-filter without -s passes whole rows byte for byte" {
    given '{ "id" : 9007199254740993, "p":1.10,"name":"李雷\u0061", "a":[1, {}] }'
    try cl-filter -w 'id > 0' in
    assert_prints "$(<in)"
}

@test "cl-filter keeps the bytes of selected values" {
    given '{"id":9007199254740993,"p":1.10,"e":1E+3,"name":"李雷\u0061","o":{"a": [1.0]}}'
    try cl-filter -s 'o, name, e, p as price, id' in
    assert_prints '{"o":{"a": [1.0]},"name":"李雷\u0061","e":1E+3,"price":1.10,"id":9007199254740993}'
}

@test "cl-filter prints a missing field as null, and names a result by its text" {
    given '{"a":1,"b":2}' '{"a":1}'
    try cl-filter -s 'b, a + b' in
    assert_prints '{"b":2,"a + b":3}' '{"b":null,"a + b":null}'
}

@test "cl-filter puts the row's own fields where the * stands" {
    given '{"a":1,"b":2}' '{}'
    try cl-filter -s '0 as x, *, a + 1 as y' in
    assert_prints '{"x":0,"a":1,"b":2,"y":2}' '{"x":0,"y":null}'
}

@test "cl-filter never prints a name twice" {
    given '{"a":1,"b":2}'
    try cl-filter -s '*, a * 10 as a' in
    assert_prints '{"a":10,"b":2}'
}

@test "cl-filter keeps the tags of changes" {
    given '+I {"a":1}' '-U {"a":1}' '+U {"a":2}' '-D {"a":2}' '{"a":3}'
    try cl-filter -s 'a as b' in
    assert_prints '+I {"b":1}' '-U {"b":1}' '+U {"b":2}' '-D {"b":2}' '{"b":3}'
}

@test "an update that leaves the condition becomes -D, and one that enters it +I" {
    given '+I {"a":5}' '-U {"a":5}' '+U {"a":1}' '-U {"a":1}' '+U {"a":2}' '-U {"a":2}' '+U {"a":6}'
    try cl-filter -w 'a > 4' in
    assert_prints '+I {"a":5}' '-D {"a":5}' '+I {"a":6}'
}

@test "an update to fields that are not selected prints nothing" {
    given '+I {"a":1,"b":1}' '-U {"a":1,"b":1}' '+U {"a":1,"b":2}'
    try cl-filter -s a in
    assert_prints '+I {"a":1}'
}

@test "cl-filter does not compute the selection of a row that it drops" {
    given '{"a":0}' '{"a":4}'
    try cl-filter -w 'a <> 0' -s '1 / a as b' in
    assert_prints '{"b":0.25}'
}

@test "--unnest gives a row for each element, and none for an empty or missing array" {
    given '{"id":1,"items":[{"n":1.0},{"n":2},{"n":3}]}' '{"id":2,"items":[]}' '{"id":3}'
    try cl-filter --unnest 'items as item' -w 'item.n <> 2' -s 'id, item.n as n' in
    assert_prints '{"id":1,"n":1.0}' '{"id":1,"n":3}'
}

@test "--unnest without -s adds the element to the row" {
    given '{"tags":["a",null]}'
    try cl-filter --unnest 'tags as tag' in
    assert_prints '{"tags":["a",null],"tag":"a"}' '{"tags":["a",null],"tag":null}'
}

@test "--unnest follows an update to the array" {
    given '+I {"v":[1,2,3]}' '-U {"v":[1,2,3]}' '+U {"v":[1,5]}'
    try pipeline "cl-filter --unnest 'v as e' -s e in | cl-agg -s 'listagg(e) as es' --final"
    assert_prints '{"es":"1,5"}'
}

@test "--unnest refuses a value that is no array" {
    given '{"v":5}'
    try cl-filter --unnest 'v as e' in
    assert_exit 1 'cl-filter: in:1: v is 5, not an array'
}

@test "cl-filter refuses a clock on changes, which it could not take back" {
    given '{"a":1}' '+I {"a":1}'
    try cl-filter -s 'proctime() is null as b' in
    assert_output '{"b":false}' '!failed cl-filter'
    assert_exit 1 'cl-filter: in:2: proctime() cannot be used on changes, because a retraction would not repeat its row; call it in an earlier stage, on facts'
}
