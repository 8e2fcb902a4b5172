"""The rows that need a broker. Each gets an empty one, and topics of four partitions."""

from .jobs import CLICKS
from .model import Row, Side, Target
from .peers import KCAT, KCAT_TUNED_READ, KCAT_TUNED_WRITE

SOURCE, OURS, THEIRS = "clicks-$ROWS", "ours-$ROWS", "theirs-$ROWS"


def warmed(fill: str, topic: str) -> str:
    """A new broker compiles its code and flushes its log, which would slow only the first side."""
    return f"{fill}; sync; cl-read -e -t {topic} >/dev/null"


FILL_SOURCE = warmed(f"cl-write -t {SOURCE} --create 4 clicks.jsonl", SOURCE)
CREATE_SINKS = f"cl-write -t {OURS} --create 4; cl-write -t {THEIRS} --create 4"
BROKERS = "'properties.bootstrap.servers' = '$CL_BROKERS'"
SOURCE_TABLE = CLICKS.definition(f"""
    'connector' = 'kafka', 'topic' = '{SOURCE}', {BROKERS},
    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'""")


def writer(name: str, command: str, topic: str, then: str = "") -> Side:
    """A side whose result is what kcat finds in the topic afterwards."""
    return Side(name, command, result=f"{command}; {KCAT} -C -e -t {topic}{then}")


def drain(name: str, kcat: Side, target: Target) -> Row:
    return Row(name, f"cl-read -e -t {SOURCE}", kcat, target, setup=FILL_SOURCE, needs_broker=True)


def load(name: str, kcat_name: str, settings: str, target: Target) -> Row:
    return Row(name, writer("clpipe", f"cl-write -t {OURS} clicks.jsonl", OURS),
               writer(kcat_name, f"{KCAT} -P -t {THEIRS} {settings} -l clicks.jsonl", THEIRS),
               target, setup=CREATE_SINKS, needs_broker=True)


KCAT_READ = f"{KCAT} -C -e -t {SOURCE}"
BESIDE_KCAT = [
    drain("drain", Side("kcat", KCAT_READ, is_slow=True), Target(faster=2)),
    drain("drain-tuned", Side("kcat, tuned", f"{KCAT_READ} {KCAT_TUNED_READ}"), Target(faster=1)),
    load("load", "kcat", "", Target(faster=2)),
    load("load-tuned", "kcat, tuned", KCAT_TUNED_WRITE, Target(faster=1)),
]
