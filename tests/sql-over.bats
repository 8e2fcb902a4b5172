#!/usr/bin/env bats
# cl-sql: OVER, WINDOW and QUALIFY; grouping sets; and the clock beside an aggregate.

load helpers
load sql

setup() {
    common_setup
    table "k STRING, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts"
    given '{"k":"a","v":1,"ts":"2024-01-01 00:00:01"}' '{"k":"b","v":5,"ts":"2024-01-01 00:00:02"}' \
        '{"k":"a","v":3,"ts":"2024-01-01 00:00:04"}' '{"k":"a","v":3,"ts":"2024-01-01 00:01:04"}'
}

append() {
    lines "$@" >>in
}

@test "windows and grouping sets give Flink's results, with the tools and from SQL" {
    "$ROOT/tests/run-cases" "$ROOT/tests/cases" over- sql-rollup sql-grouping-sets
    "$ROOT/tests/run-cases" --sql "$ROOT/tests/cases" over-
}

# bats test_tags=slow
@test "random windows and grouping sets agree with SQLite, on facts and on changes" {
    python3 "$ROOT/tests/sql_windows.py" 1 40
}

@test "calls over one window share one cl-over" {
    sql "SELECT v - lag(v) OVER w AS rise, sum(v) OVER (w ROWS 2 PRECEDING) AS s FROM t
        WINDOW w AS (PARTITION BY k ORDER BY v)" --explain
    assert_equal "$(grep -o 'cl-[a-z]*' <<<"$output")" cl-over
}

@test "by rowtime, a job prints facts as the watermark passes, and goes on from its frames" {
    local query="SELECT v, sum(v) OVER (ORDER BY ts RANGE INTERVAL '2' SECOND PRECEDING) AS s,
        row_number() OVER (PARTITION BY k ORDER BY ts) AS n FROM t"
    sql "$query" --job job
    assert_prints '{"v":1,"s":1,"n":1}' '{"v":5,"s":6,"n":1}' '{"v":3,"s":8,"n":2}'
    append '{"k":"a","v":7,"ts":"2024-01-01 00:01:05"}' '{"k":"a","v":0,"ts":"2024-01-01 00:09:00"}'
    sql "$query" --job job
    assert_prints '{"v":3,"s":3,"n":3}' '{"v":7,"s":10,"n":4}'
}

@test "by processing time, rows come out as they arrive" {
    sql "SELECT sum(v) OVER (PARTITION BY k ORDER BY pt) AS s FROM t" --job job
    assert_prints '{"s":1}' '{"s":5}' '{"s":4}' '{"s":7}'
}

@test "by any other order, a job prints changes" {
    given '{"v":2}' '{"v":1}'
    sql "SELECT v, row_number() OVER (ORDER BY v) AS n FROM t" --job job
    assert_prints '+I {"v":2,"n":1}' '+I {"v":1,"n":1}' '-U {"v":2,"n":1}' '+U {"v":2,"n":2}'
}

@test "a running total of windows stays facts" {
    append '{"k":"a","v":0,"ts":"2024-01-01 00:09:00"}'
    sql "SELECT sum(count(*)) OVER (ORDER BY window_time) AS n
        FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
        GROUP BY window_start, window_end, window_time" --job job
    assert_prints '{"n":3}' '{"n":4}'
}

@test "a bound on a rank makes a top-N, in QUALIFY too" {
    local query="SELECT v, dense_rank() OVER (PARTITION BY k ORDER BY v DESC) AS r FROM t
        QUALIFY r = 1 AND k = 'a'"
    sql "$query" --final
    assert_prints '{"v":3,"r":1}' '{"v":3,"r":1}'
    sql "$query" --explain
    [[ $output == *"cl-topn -k k -o 'v desc' -n 1 --ties dense"* ]]
}

@test "what CASE guards is not computed before a window" {
    given '{"v":0}' '{"v":2}'
    sql "SELECT CASE WHEN v > 0 AND count(*) OVER () > 0 THEN 4 / v END
        + sum(v) OVER (ORDER BY v) AS x FROM t"
    assert_prints '{"x":null}' '{"x":4}'
}

@test "a window in a correlated subquery is within each outer row" {
    sql "SELECT DISTINCT k, n FROM t, LATERAL (SELECT count(*) OVER () AS n FROM t AS u
        WHERE u.k = t.k) ORDER BY k" --final
    assert_prints '{"k":"a","n":3}' '{"k":"b","n":1}'
}

@test "wrong windows are refused" {
    refuses "SELECT rank() FROM t" "8: rank() needs OVER"
    refuses "SELECT sum(v) OVER w FROM t" "20: there is no window w"
    refuses "SELECT abs(v) OVER () FROM t" "8: OVER goes with an aggregate, a rank, LAG or LEAD, not with abs()"
    refuses "SELECT v FROM t WHERE sum(v) OVER () > 1" "23: OVER stands only in a select list, QUALIFY and ORDER BY, and not inside an aggregate or another OVER"
    refuses "SELECT sum(v) OVER (ORDER BY v GROUPS 1 PRECEDING) FROM t" "32: a GROUPS frame is not supported; ROWS and RANGE are"
    refuses "SELECT sum(v) OVER (ORDER BY ts RANGE 1 PRECEDING) FROM t" "39: this frame needs an interval of days, hours, minutes or seconds"
    refuses "SELECT sum(v) OVER (ORDER BY v ROWS 1 FOLLOWING) FROM t" "32: this frame ends before it starts"
    refuses "SELECT lag(v, v) OVER (ORDER BY v) FROM t" "15: v is INT, but lag(v, v) needs a literal number of rows, 0 or more"
}

@test "a window that no watermark would reach is refused" {
    sql "SELECT count(*) FROM (SELECT ts, rank() OVER (ORDER BY v) AS r FROM t)
        GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)" --job job
    assert_exit 2 "cl-sql: line 2, column 34: a rank without a limit ends the watermarks that the query around it needs, unless it orders facts by time"
}

@test "grouping sets with a window go on in a job" {
    local query="SELECT k, count(*) AS n FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE,
        INTERVAL '1' MINUTE) GROUP BY window_start, window_end, ROLLUP (k)"
    sql "$query" --job job
    assert_prints '{"k":null,"n":3}' '{"k":"a","n":2}' '{"k":"b","n":1}'
    append '{"k":"a","ts":"2024-01-01 00:01:05"}' '{"k":"a","ts":"2024-01-01 00:09:00"}'
    sql "$query" --job job
    assert_prints '{"k":null,"n":2}' '{"k":"a","n":2}'
}

@test "equal grouping sets each give their rows" {
    sql "SELECT group_id() AS id, count(*) AS n FROM t GROUP BY GROUPING SETS ((), ())" --final
    assert_prints '{"id":0,"n":4}' '{"id":1,"n":4}'
}

@test "a constant and a copy of a column are keys of their own" {
    given '{"v":7}'
    sql "SELECT * FROM (SELECT v, v AS w, 1 AS x FROM t) GROUP BY ROLLUP (v, w, x)" --final
    assert_prints '{"v":null,"w":null,"x":null}' '{"v":7,"w":null,"x":null}' \
        '{"v":7,"w":7,"x":null}' '{"v":7,"w":7,"x":1}'
}

@test "wrong grouping sets are refused" {
    refuses "SELECT grouping(v) FROM t GROUP BY ROLLUP (k)" "17: v is not in GROUP BY"
    refuses "SELECT 1 FROM t GROUP BY CUBE (k, TUMBLE(ts, INTERVAL '1' HOUR))" "35: a window must be in every grouping set"
    refuses "SELECT 1 FROM t GROUP BY CUBE (k, k, k, k, k, k, k, k, k, k, k, k, k)" "1: GROUP BY is past the limit of 4096 grouping sets"
}

@test "a retraction repeats the clock that was printed beside an aggregate, in a later run too" {
    local query="SELECT k, n, CURRENT_TIMESTAMP AS at FROM (SELECT k, count(*) AS n FROM t GROUP BY k)"
    given '{"k":"a"}'
    sql "$query" --job job
    local first=${output#*$'\t'}
    append '{"k":"a"}'
    sql "$query" --job job
    assert_equal "${output%%$'\n'*}" "-U"$'\t'"$first"
    # A fraction has no trailing zeros, so the times compare as text only without their Z.
    local earlier=${first##*\"at\":} later=${output##*\"at\":}
    [[ ${later%Z*} > ${earlier%Z*} ]]
}

@test "TUMBLE_PROCTIME is a processing time" {
    sql "SELECT sum(n) OVER (ORDER BY p) AS total FROM (SELECT count(*) AS n,
        TUMBLE_PROCTIME(ts, INTERVAL '1' MINUTE) AS p FROM t GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE))"
    assert_prints '{"total":3}' '{"total":4}'
}

@test "CURRENT_WATERMARK is the watermark before the row, in a later run too" {
    local query="SELECT v, CURRENT_WATERMARK(ts) AS w FROM t
        WHERE CURRENT_WATERMARK(ts) IS NULL OR ts > CURRENT_WATERMARK(ts)"
    given '{"v":1,"ts":"2024-01-01 00:00:05"}' '{"v":2,"ts":"2024-01-01 00:00:01"}'
    sql "$query"
    assert_prints '{"v":1,"w":null}'
    sql "$query" --job job
    assert_prints '{"v":1,"w":null}'
    append '{"v":3,"ts":"2024-01-01 00:00:02"}' '{"v":4,"ts":"2024-01-01 00:00:09"}'
    sql "$query" --job job
    assert_prints '{"v":4,"w":"2024-01-01 00:00:05"}'
    refuses "SELECT CURRENT_WATERMARK(v) FROM t" "8: CURRENT_WATERMARK takes one column that has a WATERMARK"
}

@test "a RANGE over a field that no table declares goes by its distance" {
    cp in in.jsonl
    sql "SELECT count(*) OVER (ORDER BY ts RANGE INTERVAL '2' SECOND PRECEDING) AS n,
        sum(v) OVER (ORDER BY v RANGE 2 PRECEDING) AS s FROM 'in.jsonl' ORDER BY ts"
    assert_prints '{"n":1,"s":1}' '{"n":2,"s":11}' '{"n":2,"s":7}' '{"n":1,"s":7}'
}
