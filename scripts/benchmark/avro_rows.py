"""The sum job from a topic of Avro, whose schema is in a registry."""

import json
import shlex
from dataclasses import replace

from .jobs import CLICKS, FLINK_START_UP, SUM
from .kafka_rows import FILL_SOURCE, SOURCE, warmed
from .model import Row, Side, Target
from .peers import flink

TOPIC = "avro-$ROWS"
SCHEMA = json.dumps({
    "type": "record", "name": "record", "namespace": "org.apache.flink.avro.generated",
    "fields": [{"name": name, "type": kind.lower()} for name, kind in CLICKS.columns.items()]})
FILL = warmed(f"cl-write -t {TOPIC} --create 4 --schema {shlex.quote(SCHEMA)} {CLICKS.file}", TOPIC)

TABLE = replace(CLICKS, format="avro-confluent").definition(f"""
    'connector' = 'kafka', 'topic' = '{TOPIC}', 'properties.bootstrap.servers' = '$CL_BROKERS',
    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset',
    'avro-confluent.url' = '$CL_REGISTRY'""")

ROWS = [
    Row("sum", f"cl-read -e -t {TOPIC} | {SUM.pipeline(final=True)}",
        Side("from JSON", f"cl-read --no-registry -e -t {SOURCE} | {SUM.pipeline(final=True)}"),
        Target(faster=1), setup=f"{FILL_SOURCE}; {FILL}", needs_broker=True, needs_registry=True),
    Row("sum-beside-flink", f"cl-read -e -t {TOPIC} | {SUM.pipeline()}",
        flink(TABLE, SUM.sql, SUM.columns, FLINK_START_UP),
        Target(faster=10), setup=FILL, needs_broker=True, needs_registry=True),
]
