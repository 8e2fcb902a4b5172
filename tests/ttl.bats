#!/usr/bin/env bats
# --ttl and --ttl-silent on every stage with state, and a time to live in cl-sql.

load helpers
load live

A='{"k":1,"v":1}'
B='{"k":1,"v":2}'

# Lets a time to live of 100ms pass. A control line then shows that the stage has had its tick.
idle() {
    sleep 0.3
    live_send '!note'
    wait_until grep -q '^!note' out
    sleep 0.1
}

# ends_with LINE...: the whole output, without the control line.
ends_with() {
    live_end
    assert_exit 0
    assert_equal "$(grep -v '^!' out)" "$(lines "$@")"
}

@test "cl-agg --ttl-silent starts a key afresh without a -D" {
    live_start "cl-agg -k k -s 'count(*) as n' --ttl 100ms --ttl-silent"
    live_send "$A"
    live_expect '+I {"k":1,"n":1}'
    idle
    live_send "$A"
    ends_with '+I {"k":1,"n":1}' '+I {"k":1,"n":1}'
}

@test "cl-agg does not take a forgotten row from the key's next group" {
    live_start "cl-agg -k k -s 'sum(v) as s' --ttl 1s"
    live_send "+I $A" "+I $B" '+I {"k":2,"v":7}'
    wait_until has_lines out 6
    live_send '-D {"k":2,"v":7}' '+I {"k":1,"v":10}' "-D $A" "-U $B" '+U {"k":1,"v":20}' '-D {"k":1,"v":10}'
    ends_with '+I {"k":1,"s":1}' '-U {"k":1,"s":1}' '+U {"k":1,"s":3}' '+I {"k":2,"s":7}' \
        '-D {"k":1,"s":3}' '-D {"k":2,"s":7}' '+I {"k":1,"s":10}' '-U {"k":1,"s":10}' '+U {"k":1,"s":30}' \
        '-U {"k":1,"s":30}' '+U {"k":1,"s":20}'
}

@test "cl-agg takes back each of two equal rows once, also in a later run of a job" {
    local pipeline="cl-read in | cl-agg -k k -s 'count(*) as n' --ttl 1h"
    given "+I $A" "+I $A" "+I $B"
    cl-job job "$pipeline" >/dev/null
    lines "-D $A" "-D $A" "-D $A" >>in
    try cl-job job "$pipeline"
    assert_prints '-U {"k":1,"n":3}' '+U {"k":1,"n":2}' '-U {"k":1,"n":2}' '+U {"k":1,"n":1}'
}

@test "a job's cl-agg that has taken changes needs their rows in the same shape" {
    local counts="cl-agg -k k -s 'count(*) as n' --ttl 1h"
    given "$A"
    cl-job facts "cl-read in | $counts" >/dev/null
    cl-job facts "cl-read in | cl-filter -s k | $counts"
    given "+I $A"
    cl-job changes "cl-read in | $counts" >/dev/null
    try cl-job --upgrade changes "cl-read in | cl-filter -s k | $counts"
    [[ $status == 1 && ${stderr?} == *'cannot upgrade: stage 3, cl-agg, takes changes'* ]]
}

@test "cl-topn takes back a key's rows, with and without ties" {
    local option
    for option in '' '--ties rank'; do
        rm -f feed
        live_start "cl-topn -k k -o v -n 1 -r r $option --ttl 100ms"
        live_send "$A" "$B"
        live_expect '+I {"k":1,"v":1,"r":1}' '-D {"k":1,"v":1,"r":1}'
        live_end
        assert_exit 0
    done
}

@test "cl-topn --every takes back ranks that it had deferred" {
    live_start "cl-topn -k k -o v -n 2 -r r --ttl 1s --every 10ms"
    live_send "$B" "$A"
    wait_until has_lines out 4
    live_end
    assert_equal "$(cl-dedup --final out)" ''
}

@test "cl-topn lets a key's first row through again once it is forgotten" {
    live_start 'cl-topn -k k -n 1 --ttl 100ms'
    live_send "$A"$'\n'"$A"
    live_expect "$A"
    idle
    live_send "$B"
    ends_with "$A" "$B"
}

@test "the update of a forgotten row is an insert, and its delete is dropped" {
    lines "+I $A" "-U $B" '+U {"k":1,"v":0}' '-D {"k":2,"v":2}' >in
    try cl-topn -k k -o v -n 2 --ttl 1h in
    assert_prints "+I $A" '+I {"k":1,"v":0}'
    try cl-over -k k -o v -s 'v, count(*) as n' --ttl 1h --final in
    assert_prints '{"v":0,"n":1}' '{"v":1,"n":2}'
    lines '{"k":1}' >right
    try cl-join -k k --ttl 1h --ttl-silent in right
    assert_prints "+I $A" '+I {"k":1,"v":0}'
}

@test "cl-over takes back changes, and starts facts afresh" {
    live_start "cl-over -k k -o v -s 'sum(v) as s' --changes --ttl 100ms"
    live_send "+I $A"
    live_expect '+I {"s":1}' '-D {"s":1}'
    live_end
    rm feed
    live_start "cl-over -k k --arrival -s 'sum(v) as s' --ttl 100ms"
    live_send "$A"
    live_expect '{"s":1}'
    idle
    live_send "$B"
    ends_with '{"s":1}' '{"s":2}'
}

@test "cl-join takes back the results of changes" {
    lines '+I {"k":1,"w":1}' >right
    live_start 'cl-join -k k --ttl 1s right'
    live_send "+I $A"
    live_expect '+I {"k":1,"v":1,"w":1}' '-D {"k":1,"v":1,"w":1}'
    live_send "-D $A"
    ends_with '+I {"k":1,"v":1,"w":1}' '-D {"k":1,"v":1,"w":1}'
}

@test "cl-dedup and cl-write delete an idle key" {
    local tool
    for tool in cl-dedup cl-write; do
        rm -f feed
        live_start "$tool -k k --ttl 100ms"
        live_send "$A"
        live_expect "$A" '{"k":1,"v":1,"_deleted":true}'
        live_end
        assert_exit 0
    done
}

@test "cl-dedup and cl-write still delete a key that they forgot silently" {
    lines "-D $A" >in
    try cl-dedup -k k --ttl 1h --ttl-silent in
    assert_prints '{"k":1,"v":1,"_deleted":true}'
    try cl-write -k k --ttl 1h --ttl-silent in
    assert_prints '{"k":1,"v":1,"_deleted":true}'
}

has_count() {
    [[ $(sqlite3 -cmd '.timeout 5000' t.db 'SELECT count(*) FROM t') == "$1" ]]
}

@test "cl-db deletes the row of an idle key" {
    sqlite3 t.db 'CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 0)'
    live_start 'cl-db sqlite:t.db --table t -k k --ttl 100ms'
    live_send "$A"
    wait_until has_count 0
    live_end
    assert_exit 0
}

@test "cl-read takes back an idle key, through its -s" {
    live_start 'cl-read --format upsert -k k -s v --ttl 100ms'
    live_send "$A"
    live_expect '+I {"v":1}' '-D {"v":1}'
    live_send "$B"
    live_expect '+I {"v":1}' '-D {"v":1}' '+I {"v":2}' '-D {"v":2}'
    live_end
    assert_exit 0
}

@test "a key expires while its job is not running" {
    job() { cl-job j 'cl-read in | cl-topn -k k -o v -n 1 --ttl 2s'; }
    lines "$A" >in
    try job
    assert_prints "+I $A"
    sleep 2.1
    lines "$B" >>in
    try job
    assert_prints "-D $A" "+I $B"
}

@test "wrong usage is named" {
    try cl-topn -n 1 --ttl-silent /dev/null
    assert_exit 2 'cl-topn: --ttl-silent needs --ttl TIME'
    try cl-dedup --ttl 1h /dev/null
    assert_exit 2 'cl-dedup: --ttl forgets keys, so it needs -k'
    try cl-read --ttl 1h /dev/null
    assert_exit 2 'cl-read: --ttl is for change data and upserts whose rows are kept'
    try cl-write --ttl 1h /dev/null
    assert_exit 2 'cl-write: --ttl is for upserts, which need -k and --format json'
}

TABLE="CREATE TABLE t (k INT, v INT) WITH ('connector'='filesystem', 'path'='/dev/stdin', 'format'='json')"
HOUR="SET 'table.exec.state.ttl' = '1 h'"

@test "cl-sql forgets a group as Flink does" {
    echo "$TABLE; SET 'table.exec.state.ttl' = '100 ms'; SELECT k, count(*) AS n FROM t GROUP BY k" >q.sql
    live_start 'cl-sql q.sql'
    live_send "$A"
    live_expect '+I {"k":1,"n":1}'
    sleep 0.6
    live_send "$A"
    ends_with '+I {"k":1,"n":1}' '+I {"k":1,"n":1}'
}

# The tools of a script's plan that forget, each with its time.
forgetters() {
    touch in
    cl-sql --explain -e "${TABLE/\/dev\/stdin/in}; $1" |
        sed -nE 's/.*(cl-[a-z]+) .*--ttl ([^ ]+) --ttl-silent.*/\1 \2/p'
}

@test "cl-sql gives the time to ranks and joins, and a hint counts in its own SELECT" {
    try forgetters "$HOUR; SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY v) AS r FROM t) WHERE r = 1"
    assert_prints 'cl-topn 1h'
    try forgetters "SELECT /*+ STATE_TTL('a' = '1d', 'b' = '1d') */ a.v FROM t a JOIN t b ON a.k = b.k"
    assert_prints 'cl-join 1d'
    try forgetters "$HOUR; SELECT /*+ STATE_TTL('c' = '0s') */ max(n) FROM (SELECT count(*) AS n FROM t GROUP BY k) c"
    assert_prints 'cl-agg 1h'
    try forgetters "$HOUR; SELECT max(n) FROM (SELECT count(*) AS n FROM t GROUP BY k)"
    assert_prints 'cl-agg 1h' 'cl-agg 1h'
}

@test "cl-sql refuses a time to live that it cannot honour" {
    try forgetters "SELECT /*+ STATE_TTL('a' = '1d') */ a.v FROM t a JOIN t b ON a.k = b.k"
    [[ ${stderr?} == *'STATE_TTL must give both sides of a join the same time'* ]]
}
