#!/usr/bin/env bats
# How cl-sql folds filters and watermarks into the next stage.

load helpers
load sql

@test "a saved job goes on when its filter has become the -w of its aggregate" {
    table 'k STRING, v INT'
    local query='SELECT k, sum(v) AS s FROM t WHERE v > 0 GROUP BY k'
    given '{"k":"a","v":1}'
    cl-job job "cl-read --format json in |
        cl-filter -w 'cast(v as int) > 0' -s 'as_string(k) as k, cast(v as int) as v' |
        cl-agg -k k -s 'sum(v) as s'"
    sql "$query" --job job --explain
    [[ $output == *'cl-agg -w'* && $output != *cl-filter* ]]
    lines '{"k":"a","v":-5}' '{"k":"a","v":2}' >>in
    sql "$query" --job job
    assert_prints '-U {"k":"a","s":1}' '+U {"k":"a","s":3}'
}

@test "a filter that only has a condition becomes the -w of the stateful stage after it" {
    table 'k STRING'
    given '{"k":"a"}' '{"k":"b"}'
    local query="SELECT k, count(*) AS n FROM t GROUP BY k HAVING k <> 'b'"
    sql "$query" --explain
    [[ $output == 'cl-agg -w'* && $output != *cl-filter* ]]
    sql "$query"
    assert_prints '+I {"k":"a","n":1}'
}

@test "a condition between two aggregates needs no stage, though it renames a field" {
    table 'k STRING'
    given '{"k":"a"}' '{"k":"b"}' '{"k":"b"}'
    local query='SELECT n, count(*) AS c FROM (SELECT k, count(*) AS n FROM t GROUP BY k)
        WHERE n > 1 GROUP BY n'
    sql "$query" --explain
    [[ $output == *'cl-agg -w'* && $output != *cl-filter* ]]
    sql "$query"
    assert_prints '+I {"n":2,"c":1}'
}

@test "a watermark that needs no reader goes to the first stage, except in a job" {
    declare_tables "CREATE TABLE g (id INT, at AS PROCTIME()) WITH ('connector' = 'datagen');"
    sql "SELECT window_end, count(*) AS n FROM TABLE(TUMBLE(TABLE g, DESCRIPTOR(at), INTERVAL '1' SECOND))
        GROUP BY window_start, window_end" --explain
    [[ $output == *--watermark* && $output != *cl-read* ]]

    table "ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    sql "SELECT window_end, count(*) AS n FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND))
        GROUP BY window_start, window_end" --explain --job job
    [[ $output == *cl-read*--watermark*cl-agg* ]]
}

@test "the first stage reads CSV itself, except in a job" {
    lines k,v a,1 a,2 b,3 >in.csv
    local query="SELECT k, sum(v) AS s FROM 'in.csv' WHERE v > 1 GROUP BY k"
    try cl-sql --final -e "$query"
    assert_prints '{"k":"a","s":2}' '{"k":"b","s":3}'
    [[ $(cl-sql --explain -e "$query") == 'cl-agg --format csv '* ]]
    [[ $(cl-sql --explain --job job -e "$query") == *'cl-read --format csv '* ]]
}

@test "a CASE is settled by the WHERE before it, only where that decides it" {
    table 'kind INT, a TIMESTAMP(3), b TIMESTAMP(3), ts AS CASE kind WHEN 0 THEN a ELSE b END'
    local times='"a":"2026-01-01 00:00:00","b":"2026-01-02 00:00:00"'
    given "{\"kind\":0,$times}" "{\"kind\":1,$times}" "{$times}"
    local first='{"ts":"2026-01-01 00:00:00"}' second='{"ts":"2026-01-02 00:00:00"}'
    sql 'SELECT ts FROM t WHERE kind = 1' --explain
    [[ $status == 0 && $output != *case* ]]
    sql 'SELECT ts FROM t WHERE kind = 1'
    assert_prints "$second"
    sql 'SELECT ts FROM t WHERE kind = 0'
    assert_prints "$first"
    sql 'SELECT ts FROM t WHERE kind = 0 OR kind IS NULL'
    assert_prints "$first" "$second"
}
