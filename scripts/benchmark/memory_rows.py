"""The rows for state that outgrows memory, beside Flink with RocksDB."""

from dataclasses import replace

from . import jobs, join_rows, peers
from .model import Row, Target

TITLE = "Skewed keys, beside RocksDB in the same memory (the page cache was not limited)"

PAYMENTS = jobs.Table("skewed.jsonl", {"account": "STRING", "seq": "BIGINT", "cents": "BIGINT"})
# Flink keeps both sides of a join, and would take many minutes for all of them.
FEW_PAYMENTS = replace(PAYMENTS, file="skewed-tenth.jsonl")
ACCOUNTS = jobs.Table("accounts.jsonl", {"account": "STRING", "owner": "STRING"})


def beside_rocksdb(name: str, mebibytes: int, stage: str, tables: str, query: str,
                   columns: str) -> Row:
    # Without the last two settings, RocksDB is many times slower in so little memory.
    rocksdb = ("SET 'state.backend.type' = 'rocksdb'; "
               f"SET 'state.backend.rocksdb.memory.fixed-per-tm' = '{mebibytes}mb'; "
               "SET 'state.backend.rocksdb.memory.partitioned-index-filters' = 'true'; "
               f"SET 'state.backend.rocksdb.writebuffer.size' = '{mebibytes // 2}mb'")
    return Row(name, f"{stage} --memory {mebibytes}M",
               peers.flink(f"{rocksdb}; {tables}", query, columns),
               Target(faster=5, without_start_up=True))


# With --rows 6000000, each job's state is at least eight times its memory.
ROWS = [
    beside_rocksdb(
        "aggregate", 30,
        "cl-agg -k account -s 'count(*) as n, sum(cents) as total, max(seq) as latest' "
        f"{PAYMENTS.file}",
        PAYMENTS.definition(),
        """SELECT account, count(*) AS n, sum(cents) AS total, max(seq) AS latest
           FROM source GROUP BY account""",
        "account STRING, n BIGINT, total BIGINT, latest BIGINT"),
    beside_rocksdb(
        "latest-row", 48, f"cl-topn -k account -o 'seq desc' -n 1 {PAYMENTS.file}",
        PAYMENTS.definition(),
        """SELECT account, seq, cents FROM (
               SELECT *, row_number() OVER (PARTITION BY account ORDER BY seq DESC) AS rn
               FROM source)
           WHERE rn = 1""",
        "account STRING, seq BIGINT, cents BIGINT"),
    beside_rocksdb(
        "enrich", 9,
        f"cl-join -k account -s seq,cents,owner {FEW_PAYMENTS.file} {ACCOUNTS.file}",
        join_rows.both(FEW_PAYMENTS, ACCOUNTS),
        "SELECT seq, cents, owner FROM l JOIN r ON l.account = r.account",
        "seq BIGINT, cents BIGINT, owner STRING"),
]
