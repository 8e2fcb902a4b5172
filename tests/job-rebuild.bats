#!/usr/bin/env bats
# cl-job --rebuild, from files to files and to SQLite.

load helpers
load job
load change

teardown() {
    end_background
}

SMALL="cl-agg -w 'v < 3' -k k -s 'sum(v) as s'"

sql() {
    python3 -c 'import sqlite3, sys
with sqlite3.connect("db") as db:
    for row in db.execute(sys.argv[1]):
        print(*row)' "$1"
}

@test "a keyed writer sends only the differences, and the job goes on" {
    first "cl-read in | $SUMS | cl-write -k k -o out"
    rows d=1 d=1 >>in
    job --rebuild "cl-read in | $SMALL | cl-write -k k -o out"
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 2, deleted: 1, unchanged: 1'
    assert_added '{"k":"c","s":10,"_deleted":true}' '{"k":"a","s":1}' '{"k":"d","s":2}'
    rows a=1 >>in
    job --rebuild "cl-read in | $SMALL | cl-write -k k -o out"
    assert_prints
    assert_added '{"k":"a","s":2}'
    job "cl-read in | $SUMS | cl-write -k k -o out"
    assert_is_changed
}

@test "cl-dedup sends only the differences, whatever comes after it" {
    local tail
    for tail in 'cl-write -o out' 'cl-filter -w true | cl-write -k k -o out'; do
        rm -rf job out
        first "cl-read in | $SUMS | cl-dedup -k k | $tail"
        job --rebuild "cl-read in | $SMALL | cl-dedup -k k | $tail"
        assert_exit 0 "$REBUILDING" 'cl-dedup: keys written: 1, deleted: 1, unchanged: 1'
        assert_added '{"k":"c","s":10,"_deleted":true}' '{"k":"a","s":1}'
    done
}

@test "another key deletes every old row" {
    first "cl-read in | $SUMS | cl-dedup -k k"
    job --rebuild "cl-read in | cl-agg -k \"'a' as all_keys\" -s 'sum(v) as s' | cl-dedup -k all_keys"
    assert_output '{"k":"a","s":4,"_deleted":true}' '{"k":"b","s":2,"_deleted":true}' \
        '{"k":"c","s":10,"_deleted":true}' '{"all_keys":"a","s":16}'
}

@test "a writer that has kept no rows reads its file back" {
    first 'cl-read in | cl-write -k k -o out'
    job --rebuild "cl-read in -w 'v < 3' | cl-write -k k -o out"
    assert_added '{"k":"c","v":10,"_deleted":true}' '{"k":"a","v":1}'
    job --rebuild "cl-read in -w 'v <> 3' | cl-write -k k -o out"
    assert_added '{"k":"c","v":10}'
    rows z=9 >>out
    job --rebuild 'cl-read in | cl-write -k k -o out --append'
    assert_fails_like "*cannot rebuild: the job has not kept all the rows that it sent*"
}

@test "a file without a key is replaced, unless others have written to it" {
    first 'cl-read in | cl-write --format csv -o out'
    job --rebuild "cl-read in -w 'v > 2' -s v | cl-write --format csv -o out"
    assert_exit 0 'cl-job: rebuilding: the input is replayed, and then the output file is replaced'
    rows d=7 >>in
    cl-job job "cl-read in -w 'v > 2' -s v | cl-write --format csv -o out --append"
    assert_file out v 3 10 7
    job --rebuild "cl-read in -w 'v > 3' -s v | cl-write --format csv -o out --append"
    assert_file out v 10 7
    echo 0 >>out
    job --rebuild 'cl-read in -s v | cl-write --format csv -o out --append'
    assert_fails_like '*would be replaced, and has lines that this job did not write*'
    echo precious >other
    job --rebuild 'cl-read in | cl-write -o other'
    assert_fails_like '*has content that this job did not write*'
    job --rebuild 'cl-read in | cl-write -o new'
    assert_equal "$(<new)" "$(<in)"
}

@test "standard output without a key is refused, unless it is a new file" {
    first 'cl-read in'
    job --rebuild 'cl-read in -s k'
    assert_fails_like '*cannot rebuild: the output would get its rows twice*'
    job --rebuild --force 'cl-read in -w "v > 5" -s k'
    assert_output '{"k":"c"}'
    cl-job --rebuild job 'cl-read in -s v' >out
    assert_file out '{"v":1}' '{"v":2}' '{"v":3}' '{"v":10}'
}

@test "an edit that has already run is made good by a rebuild, and --force replays in any case" {
    local more="cl-agg -k k -s 'sum(v) as s, count(*) as n' | cl-write -k k -o out"
    first "cl-read in | $SUMS | cl-write -k k -o out"
    cl-job --upgrade job "cl-read in | $more"
    mark
    job --rebuild "cl-read in | $more"
    assert_added '{"k":"a","s":4,"n":2}' '{"k":"b","s":2,"n":1}' '{"k":"c","s":10,"n":1}'
    job --rebuild "cl-read in | sed -u s/10/11/ | $more"
    assert_prints
    job --rebuild --force "cl-read in | sed -u '/^{/s/10/11/' | $more"
    assert_added '{"k":"c","s":11,"n":1}'
}

@test "rotations are replayed, compressed ones too, but not those from before the job" {
    rows z=1000 >in.1
    touch -d yesterday in.1
    first "cl-read in | $SUMS | cl-dedup -k k"
    mv in.1 in.2 && mv in in.1 && rows a=1 >in
    cl-job job "cl-read in | $SUMS | cl-dedup -k k"
    mv in.2 in.3 && gzip in.1 && mv in.1.gz in.2.gz && mv in in.1 && rows a=2 >in
    job --rebuild "cl-read in | cl-agg -s 'listagg(cast(v as string)) as vs' | cl-dedup -k \"'' as k\""
    assert_equal "${output##*$'\n'}" '{"vs":"1,2,3,10,1,2"}'
}

@test "input that is gone is a refusal, and the old job goes on" {
    local old="cl-read in | $SUMS | cl-write -k k -o out"
    first "$old"
    mv in in.1 && rows a=1 >in
    cl-job job "$old"
    rm in.1
    cl-job job "$old"
    mark
    job --rebuild "cl-read in | $SMALL | cl-write -k k -o out"
    assert_fails_like "*cannot rebuild: the job has read $PWD/in.1, which has since been removed*"
    rows a=1 >>in
    job "$old"
    assert_added '{"k":"a","s":6}'
    job --rebuild "cl-read in --skip-removed | $SMALL | cl-write -k k -o out"
    assert_equal "$(table k out)" '{"k":"a","s":2}'
}

@test "a file that the command no longer names is not left out unasked" {
    first "cl-read in | $SUMS | cl-dedup -k k"
    rows a=1 >next
    job --rebuild "cl-read next | $SMALL | cl-dedup -k k"
    assert_fails_like '*which the command no longer names*'
}

@test "a live job is rebuilt, with nothing held back, and goes on following" {
    first "cl-read in | $SUMS | cl-write -k k -o out"
    rows a=100 >right
    start cl-job --rebuild --interval 20ms job "cl-read -f in |
        cl-join -k k -s 'k, r.v as v' <(cl-read -f right) | $SUMS --every 1h | cl-write -k k -o out"
    wait_until has_lines out 7
    assert_added '{"k":"b","s":2,"_deleted":true}' '{"k":"c","s":10,"_deleted":true}' '{"k":"a","s":200}'
    rows b=5 >>right
    wait_until has_status 'files[2].offset' 34
    stop
    assert_equal "$status" 0
    assert_added '{"k":"b","s":5}'
}

@test "a limit on a run does not cut a replay short" {
    first "cl-read in | $SUMS | cl-write -k k -o out"
    job --rebuild "cl-read -c 1 in -w 'v > 0' | $SUMS | cl-write -k k -o out"
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 0, deleted: 0, unchanged: 3'
}

@test "a signal during the replay leaves the old job" {
    first "cl-read in | $SUMS | cl-write -k k -o out"
    start cl-job --rebuild job "cl-read in | cl-map 'touch begun; read -r _; touch asked; sleep 60' |
        $SUMS | cl-write -k k -o out"
    wait_until test -e asked
    stop
    assert_fails_like '*stopped before the replay had caught up; the job is as it was'
    job "cl-read in | $SUMS | cl-write -k k -o out"
    assert_prints
    assert_added
}

@test "bad and late rows are not recorded twice" {
    local read='cl-read in --rejects bad --watermark ts' write='cl-write -k window_end -o out'
    given '{"ts":"2026-01-01 00:00:10"}' oops '{"ts":"2026-01-01 00:05:00"}' '{"ts":"2026-01-01 00:00:20"}'
    cl-job job "$read | cl-agg --window 'tumble(ts, 1m)' -s 'count(*) as n' | $write"
    echo oops >>in
    job --rebuild "$read | cl-agg --window 'tumble(ts, 2m)' -s 'count(*) as n' | $write"
    assert_equal "$status" 0
    assert_equal "$(cl-filter -s record bad)" "$(lines '{"record":"oops"}' '{"record":"oops"}')"
    assert_equal "$(wc -l <job/late.jsonl)" 1
    assert_equal "$(table window_end out | cl-filter -s window_end)" \
        "$(lines '{"window_end":"2026-01-01 00:02:00"}' '{"window_end":"2026-01-01 00:06:00"}')"
}

@test "a table gets the differences, loses a dropped column's values, and keeps the rows of others" {
    sql 'create table t (k text primary key, s integer, n integer)'
    sql "insert into t values ('other', 0, 0)"
    first "cl-read in | cl-agg -k k -s 'sum(v) as s, count(*) as n' | cl-db sqlite:db --table t -k k"
    job --rebuild "cl-read in | $SMALL | cl-db sqlite:db --table t -k k"
    assert_exit 0 "$REBUILDING" 'cl-db: keys written: 2, deleted: 1, unchanged: 0'
    assert_equal "$(sql 'select * from t order by k')" "$(lines 'a 1 None' 'b 2 None' 'other 0 0')"
}

@test "a table of facts is read back, unless it has rows that the job has not sent" {
    sql 'create table t (k text primary key, v integer)'
    first 'cl-read in | cl-db sqlite:db --table t -k k'
    job --rebuild "cl-read in -w 'v < 3' | cl-db sqlite:db --table t -k k"
    assert_exit 0 "$REBUILDING" 'cl-db: keys written: 1, deleted: 1, unchanged: 1'
    numbered 1 9 | cl-filter -s 'n as k' | cl-db sqlite:db --table t
    job --rebuild 'cl-read in | cl-db sqlite:db --table t -k k'
    assert_fails_like '*those of other writers would be deleted*--force*'
    job --rebuild --force 'cl-read in | cl-db sqlite:db --table t -k k'
    assert_equal "$(sql 'select * from t order by k')" "$(lines 'a 3' 'b 2' 'c 10')"
    job --rebuild 'cl-read in | cl-db sqlite:db --table t'
    assert_fails_like '*the output would get its rows twice*'
}

@test "one row of another writer is found, though the job has sent more rows than the table has" {
    sql 'create table t (k integer primary key, v integer)'
    numbered 1 500 | cl-filter -s 'n % 100 as k, n as v' >in
    cl-job job 'cl-read in | cl-db sqlite:db --table t -k k'
    job --rebuild "cl-read in -w 'k < 99' | cl-db sqlite:db --table t -k k"
    assert_exit 0 "$REBUILDING" 'cl-db: keys written: 0, deleted: 1, unchanged: 99'
    sql "insert into t values (1000, 0)"
    job --rebuild "cl-read in -w 'k < 98' | cl-db sqlite:db --table t -k k"
    assert_fails_like '*those of other writers would be deleted*--force*'
    assert_equal "$(sql 'select count(*) from t')" 100
}

@test "one row of another writer is kept among more keys than the job can list" {
    sql 'create table t (k integer primary key, v integer)'
    numbered 1 80000 | cl-filter -s 'n % 40000 as k, n as v' >in
    cl-job job 'cl-read in | cl-db sqlite:db --table t -k k'
    cp -a job job.saved && cp db db.saved
    for other in 50001 50002 50003 50004 50005 50006; do
        rm -r job && cp -a job.saved job && cp db.saved db
        sql "insert into t values ($other, 0)"
        job --rebuild "cl-read in -w 'v > 0' | cl-db sqlite:db --table t -k k"
        assert_fails_like "*the key {\"k\":$other} would be deleted*--force*"
        assert_equal "$(sql 'select count(*) from t')" 40001
    done
}

@test "more keys than the job can list are proven its own by their checksum" {
    sql 'create table t (n integer primary key)'
    numbered 1 40000 >in
    cl-job job 'cl-read in | cl-db sqlite:db --table t -k n'
    job --rebuild "cl-read in -w 'n > 1' | cl-db sqlite:db --table t -k n"
    assert_exit 0 "$REBUILDING" 'cl-db: keys written: 0, deleted: 1, unchanged: 39999'
    numbered 40001 40010 >>in
    cl-job job "cl-read in -w 'n > 1' | cl-db sqlite:db --table t -k n"
    job --rebuild "cl-read in -w 'n > 2' | cl-db sqlite:db --table t -k n"
    assert_exit 0 "$REBUILDING" 'cl-db: keys written: 0, deleted: 1, unchanged: 40008'
    sql 'update t set n = -1 where n = 3'
    job --rebuild "cl-read in -w 'n > 3' | cl-db sqlite:db --table t -k n"
    assert_fails_like '*the key {"n":-1} would be deleted*--force*'
}

@test "a job goes from a file to a table" {
    sql 'create table t (k text primary key, s integer)'
    first "cl-read in | $SUMS | cl-write -k k -o out"
    job --rebuild "cl-read in | $SUMS | cl-db sqlite:db --table t -k k"
    assert_equal "$(sql 'select * from t order by k')" "$(lines 'a 4' 'b 2' 'c 10')"
}

@test "a folder of format 1 is rebuilt" {
    released ranking
    local pipeline
    pipeline=$(sed 's/ | cl-write.*//' job/pipeline)
    bash -c "${pipeline/-n 2/-n 1}" >new
    job --rebuild "${pipeline/-n 2/-n 1} | cl-write -o out"
    assert_equal "$status" 0
    assert_equal "$(sort out)" "$(table city,rank new)"
}

@test "cl-sql upgrades and rebuilds" {
    sql 'create table t (k text primary key, s integer, n integer)'
    rows a=1 b=2 a=3 >in
    script() {
        echo "CREATE TABLE t (k STRING, v INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
            CREATE TABLE o ($1) WITH ('connector' = 'filesystem', 'path' = 'o', 'format' = 'debezium-json');
            INSERT INTO o $2"
    }
    result() {
        cl-read --format debezium o/* | cl-dedup --final | sort
    }
    cl-sql --job job -e "$(script 'k STRING, s INT' 'SELECT k, sum(v) FROM t GROUP BY k')"
    rows a=1 >>in
    local more
    more=$(script 'k STRING, s INT, n BIGINT' 'SELECT k, sum(v), count(*) FROM t GROUP BY k')
    try cl-sql --job job -e "$more"
    assert_is_changed
    cl-sql --job job --upgrade -e "$more"
    assert_equal "$(result)" "$(lines '{"k":"a","s":5,"n":1}' '{"k":"b","s":2,"n":0}')"
    cl-sql --job job --rebuild -e "$more"
    assert_equal "$(result)" "$(lines '{"k":"a","s":5,"n":3}' '{"k":"b","s":2,"n":1}')"
}

@test "after an edit behind cl-dedup, its differences would not be enough" {
    first "cl-read in | $SUMS | cl-dedup -k k | cl-write -o out"
    cl-job job "cl-read in | $SUMS | cl-dedup -k k | cl-filter -w 's = 2' | cl-write -o out"
    job --rebuild "cl-read in | $SUMS | cl-dedup -k k | cl-filter -w 's = 2' | cl-write -o out"
    assert_file out '{"k":"b","s":2}'
}

@test "a key that the table holds as another type is the same key" {
    sql 'create table t (v text primary key, k text, note text)'
    first 'cl-read in | cl-db sqlite:db --table t -k v'
    sql "update t set note = 'mine'"
    job --rebuild "cl-read in -w 'v < 3' | cl-db sqlite:db --table t -k v"
    assert_equal "$(sql 'select * from t order by v')" "$(lines '1 a mine' '2 b mine')"
}

@test "a job that was moved with its files sends only the differences" {
    mkdir before && cd before
    first 'cl-read in | cl-write -k k -o out'
    cd .. && mv before after && cd after
    job --rebuild "cl-read in -w 'v < 5' | cl-write -k k -o out"
    assert_added '{"k":"c","v":10,"_deleted":true}'
}

@test "a longer wait for late rows is a reason to rebuild" {
    local rest="cl-agg --window 'tumble(ts, 1m)' -s 'count(*) as n' --final | cl-write -o out"
    given '{"ts":"2026-01-01 00:00:10"}' '{"ts":"2026-01-01 00:01:05"}' \
        '{"ts":"2026-01-01 00:00:50"}' '{"ts":"2026-01-01 00:09:00"}'
    cl-job job "cl-read in --watermark ts | $rest"
    assert_equal "$(cl-filter -s n out)" "$(lines '{"n":1}' '{"n":1}')"
    cl-job --rebuild job "cl-read in --watermark 'ts - 30s' | $rest"
    assert_equal "$(cl-filter -s n out)" "$(lines '{"n":2}' '{"n":1}')"
}

@test "a stage with a time to live is rebuilt, unless it has forgotten what it sent" {
    first "cl-read in | $SUMS --ttl 1h | cl-dedup -k k --ttl 1h"
    job --rebuild "cl-read in | $SMALL | cl-dedup -k k --ttl 1h --ttl-silent"
    assert_output '{"k":"c","s":10,"_deleted":true}' '{"k":"a","s":1}'
    job --rebuild "cl-read in | $SUMS | cl-dedup -k k"
    assert_fails_like '*the output would get its rows twice*'
    rm -r job
    first 'cl-read in | cl-write -k k -o out --ttl 1h'
    job --rebuild "cl-read in -w 'v < 5' | cl-write -k k -o out"
    assert_added '{"k":"c","v":10,"_deleted":true}'
}

@test "a command does not get its rows twice" {
    first "cl-read in | cl-write --exec 'cat >>out'"
    try pipeline "cl-job --rebuild job \"cl-read in -s k | cl-write --exec 'cat >>out'\" >/dev/null"
    assert_fails_like '*the output would get its rows twice*'
    assert_added
}

# bats test_tags=slow
@test "state larger than --memory is rebuilt and upgraded" {
    local write='cl-write -k n -o out'
    numbered 1 200000 >in
    cl-job --memory 2M job "cl-read in | cl-agg -k n -s 'count(*) as c' | $write"
    job --memory 2M --rebuild "cl-read in -w 'n > 10' | cl-agg -k n -s 'count(*) as c' | $write"
    assert_exit 0 "$REBUILDING" 'cl-write: keys written: 0, deleted: 10, unchanged: 199990'
    numbered 11 11 >>in
    cl-job --memory 2M --upgrade job "cl-read in -w 'n > 10' | cl-agg -k n -s 'sum(n) as s, count(*) as c' | $write"
    assert_equal "$(table n out | cl-agg -s 'sum(c) as c, sum(s) as s' --final)" '{"c":199991,"s":11}'
}

# bats test_tags=slow
@test "a kill at any step leaves the old file or the new one" {
    local old='cl-read in | cl-write -o out' new='cl-read in -s v | cl-write -o out' step=0
    while ((++step == 1)) || has_lines steps $((step - 1)); do
        rm -rf job out
        first "$old"
        # A copy lacks the attribute that names the job's last checkpoint.
        cat out >copy && mv copy out
        fault kill 'cl-job @(fsync|rename|unlink) *' "$step"
        "${FAULTY[@]}" cl-job --rebuild job "$new" || true
        cmp -s in out || assert_equal "$(<out)" "$(cl-filter -s v in)"
        cl-job --rebuild job "$new"
        assert_equal "$(<out)" "$(cl-filter -s v in)"
    done
    ((step > 6))
}
