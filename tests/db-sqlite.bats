#!/usr/bin/env bats
# cl-db with SQLite, and what needs no server.

export SYSTEM=sqlite
load helpers
load database

@test "facts are inserted, and changes become upserts and deletes" {
    check_inserts_and_upserts
}

@test "the table ends as the changes do, whatever the batches" {
    check_random_changes
}

@test "names and values stay text" {
    check_names_and_values_stay_text
}

@test "a row that the table refuses names its column, and the others are written" {
    check_bad_records
}

@test "a run that stops commits no half of a step" {
    check_no_half_step
}

@test "a repeated query prints its changes, and feeds a lookup" {
    check_query_feeds_lookup
}

@test "a job resumes from the commit record in the database" {
    check_job
}

@test "a run that is still alive cannot commit once a later one has begun" {
    check_old_run_is_shut_out
}

@test "cl-sql scans, looks up and writes jdbc tables" {
    check_jdbc
}

# bats test_tags=slow,release-only
@test "a job that is killed again and again has each row's effect once" {
    check_crashes
}

@test "values keep their types, and a number that SQLite would round is refused" {
    sql 'CREATE TABLE t (i INTEGER, n NUMERIC, digits TEXT, f REAL, ok BOOLEAN, at DATETIME, doc JSON, raw BLOB, other)'
    local row='{"i":9223372036854775807,"n":0.1,"digits":"0.12345678901234567890","f":0.30000000000000004,'
    row+='"ok":false,"at":"2026-03-04T10:00:00Z","doc":{"a":[1]},"raw":"AP9c","other":"007"}'
    given "$row" '{"n":0.12345678901234567890}' '{"i":9223372036854775808}' '{"at":"007"}' '{"raw":"?"}' '{}'
    cl-db "$URL" --table t --rejects rejects in
    assert_rejected '2 column n .*round' '3 column i .*range' '4 column at .*into a number' '5 column raw .*Base64' '6 no fields'
    assert_rows 'SELECT typeof(i), typeof(n), ok, hex(raw), typeof(other) FROM t' 'integer|real|0|00FF5C|text'
    try cl-db "$URL" --query 'SELECT * FROM t'
    assert_prints "$row"
}

@test "--ttl deletes the row of an idle key" {
    sql 'CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE gone (id);
        CREATE TRIGGER note AFTER DELETE ON t BEGIN INSERT INTO gone VALUES (old.id); END'
    mkfifo feed
    background cl-db "$URL" --table t -k id --ttl 500ms --batch-rows 1 feed
    local feed
    exec {feed}>feed
    lines '{"id":1}' >&"$feed"
    wait_until has_rows 'SELECT id FROM gone' 1
}

@test "a job remembers which columns its rows have had" {
    sql 'CREATE TABLE t (id INT PRIMARY KEY, note TEXT)'
    given '{"id":1,"note":"a"}'
    cl-job job "cl-read in | cl-db $URL --table t -k id"
    lines '{"id":1}' >>in
    cl-job job "cl-read in | cl-db $URL --table t -k id"
    assert_rows 'SELECT * FROM t' '1|NULL'
}

@test "each run of a job prints what has changed in a query's result, repeated rows too" {
    sql 'CREATE TABLE t (a, id); INSERT INTO t VALUES (1, 1), (1, 1), (2, 2)'
    local job="cl-db $URL --query 'SELECT * FROM t' -k id"
    try cl-job job "$job"
    assert_prints '+I {"a":1,"id":1}' '+I {"a":1,"id":1}' '+I {"a":2,"id":2}' '!ready'
    sql 'DELETE FROM t WHERE rowid = 1; UPDATE t SET a = 3 WHERE id = 2'
    try cl-job job "$job"
    assert_prints '-D {"a":1,"id":1}' '-U {"a":2,"id":2}' '+U {"a":3,"id":2}' '!ready'
}

@test "wrong usage and a missing file are refused, and make no database" {
    try cl-db "$URL"
    assert_exit 2 'cl-db: give either --table TABLE or --query SQL'
    try cl-db oracle://user:hunter2@localhost/db --table t
    assert_exit 2 'cl-db: the URL must start with postgresql://, mysql:// or sqlite:'
    try cl-db sqlite:missing.db --table t
    assert_exit 1 'cl-db: cannot open missing.db: No such file or directory'
    [[ ! -e missing.db ]]
    try cl-db "$URL" --query 'SELECT 1; SELECT 2'
    assert_exit 1 'cl-db: the query failed: it must be one statement'
}

@test "only cl-db links the databases' libraries" {
    local tool
    for tool in "$(dirname "$(command -v cl-db)")"/cl-*; do
        ldd "$tool" >libraries
        ! grep -qE 'libpq|libmariadb|libsqlite' libraries || echo "${tool##*/}"
    done >linking
    assert_equal "$(<linking)" cl-db
}

# explain OPTIONS STATEMENT: with a jdbc table t that has these options, and a topic.
explain() {
    try cl-sql --explain -e "CREATE TABLE t (id INT, userName STRING) WITH ('connector' = 'jdbc', $1);
        CREATE TABLE k (id INT, now AS PROCTIME()) WITH ('connector' = 'kafka', 'topic' = 'k', 'format' = 'json',
            'properties.bootstrap.servers' = 'localhost:9092', 'scan.startup.mode' = 'earliest-offset'); $2"
}

@test "cl-sql honours or refuses the options of jdbc" {
    local table="'table-name' = 'Shop.\"Users\"', 'url' = 'jdbc:postgresql://localhost/db"
    explain "$table?ssl=true&reWriteBatchedInserts=true', 'scan.partition.column' = 'id', 'scan.partition.num' = '2',
        'scan.partition.lower-bound' = '1', 'scan.partition.upper-bound' = '9'" 'SELECT userName FROM t'
    [[ $output == *"localhost/db?sslmode=verify-full'"* ]]
    [[ $output == *'SELECT "username" AS "userName" FROM "shop"."Users" WHERE "id" BETWEEN 1 AND 9'* ]]

    local lookup='SELECT userName FROM k JOIN t FOR SYSTEM_TIME AS OF k.now ON t.id = k.id'
    explain "$table'" "$lookup"
    [[ $output == *'--every 10s'* ]]
    explain "$table', 'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.expire-after-write' = '5 min'" "$lookup"
    [[ $output == *'--every 5m'* ]]
    explain "$table', 'sink.buffer-flush.max-rows' = '50', 'sink.buffer-flush.interval' = '2s'" "INSERT INTO t VALUES (1, 'a')"
    [[ $output == *'--batch-rows 50'*'--batch-time 2s'* ]]

    explain "$table'" "INSERT INTO t SELECT id, CAST(count(*) AS STRING) FROM k GROUP BY id"
    [[ ${stderr?} == *'this result changes, so the jdbc table t needs a PRIMARY KEY'* ]]
    explain "$table?readOnly=true'" 'SELECT id FROM t'
    [[ $stderr == *"in 'url', this use of readOnly is not supported"* ]]
    explain "$table', 'compatible-mode' = 'oracle'" 'SELECT id FROM t'
    [[ $stderr == *"the option 'compatible-mode' is not supported for jdbc"* ]]
}

@test "cl-sql's lookup sees a table change while its left side goes on" {
    sql "CREATE TABLE users (id INT, name TEXT); INSERT INTO users VALUES (1, 'old')"
    background cl-sql -e "CREATE TABLE users (id INT, name STRING) WITH ($(jdbc_options users), 'lookup.cache.ttl' = '50ms');
        CREATE TABLE ones (id INT, now AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '50',
            'fields.id.min' = '1', 'fields.id.max' = '1');
        SELECT name FROM ones o LEFT JOIN users FOR SYSTEM_TIME AS OF o.now u ON u.id = o.id" >out
    wait_until grep -q old out
    sql "UPDATE users SET name = 'new'"
    wait_until grep -q new out
    try uniq out
    assert_prints '{"name":"old"}' '{"name":"new"}'
}
