#!/usr/bin/env bats
# Real Debezium on real PostgreSQL, with the connector's defaults and no -k.
# bats file_tags=release-only,broker

load helpers
load kafka

# The first run fetches the jars.
export BATS_TEST_TIMEOUT=600

teardown() {
    CL_DEBEZIUM_DIR=$BATS_TEST_TMPDIR/debezium "$ROOT/scripts/debezium" stop
    CL_POSTGRES_DIR=$BATS_TEST_TMPDIR/postgres "$ROOT/scripts/postgres" stop
}

database() {
    psql "$url" -XqAt -v ON_ERROR_STOP=1 "$@"
}

make_tables() {
    database <<'END'
CREATE EXTENSION hstore;
CREATE TABLE orders (
    id int PRIMARY KEY, status text NOT NULL DEFAULT 'new', amount numeric(10, 2) NOT NULL DEFAULT 1,
    rate numeric, parts numeric(6, 2)[], note text, tags text[], scan bytea, scans bytea[],
    counts int[], serials bigint[], tokens uuid[], labels hstore, details jsonb);
CREATE TABLE visits (page text, seconds int);
ALTER TABLE visits REPLICA IDENTITY FULL;
CREATE TABLE prices (amount numeric(6, 2) PRIMARY KEY, label text);

-- Hashes do not compress, so every fifth row has its large values out of line.
CREATE FUNCTION add_orders(first int, last int) RETURNS void LANGUAGE sql AS $$
    INSERT INTO orders
    SELECT id, 's' || id % 3, id * 1.25 - 20, id / 8.0, ARRAY[id * 0.25, -1.5], string_agg(hash, ''),
        array_agg(hash), decode(string_agg(hash, ''), 'hex'), array_agg(decode(hash, 'hex')),
        array_agg(hashtext(hash)), array_agg(hashtext(hash) * 1001::bigint), array_agg(hash::uuid),
        hstore(array_agg(hash), array_agg(hash)), jsonb_agg(hash)
    FROM generate_series(first, last) id,
        generate_series(1, CASE WHEN id % 5 = 0 THEN 800 ELSE 2 END) n, md5(id || '.' || n) hash
    GROUP BY id
$$;
SELECT add_orders(1, 20);
INSERT INTO visits SELECT 'p' || n % 3, n % 2 FROM generate_series(1, 12) n;
INSERT INTO prices VALUES (1.50, 'a'), (2.50, 'b'), (3.50, 'c');
END
}

change_tables() {
    database <<'END'
SELECT add_orders(21, 40);
UPDATE orders SET status = 'paid', amount = amount + 0.01 WHERE id % 2 = 0;
UPDATE orders SET note = reverse(note) WHERE id = 10;
UPDATE orders SET id = id + 100 WHERE id IN (3, 10, 15, 25, 30);
UPDATE orders SET amount = -amount WHERE id > 100;
DELETE FROM orders WHERE id % 7 = 0;
SELECT add_orders(10, 10);
UPDATE visits SET seconds = seconds + 5 WHERE page = 'p1';
DELETE FROM visits WHERE ctid IN (SELECT ctid FROM visits WHERE page = 'p2' LIMIT 3);
UPDATE prices SET label = 'z' WHERE label = 'a';
UPDATE prices SET amount = 9.99 WHERE label = 'b';
DELETE FROM prices WHERE label = 'c';
UPDATE orders SET status = 'last change' WHERE id = 1;
INSERT INTO visits VALUES ('last change', 1);
INSERT INTO prices VALUES (99, 'last change');
END
}

# Kafka keeps no order among topics, so each table has a last change of its own.
has_last_changes() {
    local table
    for table in orders visits prices; do
        consume "$IN.public.$table" -o -1 2>/dev/null | grep -q '"last change"' || return 1
    done
}

# assert_same QUERY TABLE COMMAND...: the command makes of the table's changes what the query gives.
assert_same() {
    database -c "SELECT to_json(result) FROM ($1) result" | jq -cS . | sort >expected
    cl-read -t "$IN.public.$2" -e --format debezium | "${@:3}" | jq -cS . | sort >actual
    has_lines expected 2
    diff expected actual | cut -c 1-300
}

# Debezium sends an hstore and JSON as text.
final_orders() {
    cl-dedup --final | jq '(.labels, .details) |= fromjson'
}

@test "a snapshot, inserts, updates, changes of key, deletes and large values leave the database's tables" {
    url=$(CL_POSTGRES_DIR=$PWD/postgres "$ROOT/scripts/postgres" start)
    make_tables
    CL_DEBEZIUM_DIR=$PWD/debezium "$ROOT/scripts/debezium" start "$url" "$IN"
    change_tables
    WAIT_SECONDS=120 wait_until has_last_changes

    # Every large column has been a placeholder, in a change of key too.
    cl-read -t "$IN.public.orders" -e | jq -c '.payload | select(.after.id == 115 and .op == "c").after' >moved
    assert_equal "$(jq '[.[] | tojson | length < 200] | all' moved)" true

    local totals='count(*) as n, sum(amount) as amount, sum(rate) as rate'
    assert_same "SELECT status, $totals FROM orders GROUP BY status" orders cl-agg -k status -s "$totals" --final
    assert_same "SELECT id, status, amount, rate, parts, note, tags, counts, serials, tokens, labels, details,
            translate(encode(scan, 'base64'), E'\n', '') AS scan,
            ARRAY(SELECT encode(unnest(scans), 'base64')) AS scans FROM orders" orders final_orders
    totals='count(*) as n, sum(seconds) as seconds'
    assert_same "SELECT page, $totals FROM visits GROUP BY page" visits cl-agg -k page -s "$totals" --final
    assert_same 'SELECT * FROM prices' prices cl-dedup --final
}
