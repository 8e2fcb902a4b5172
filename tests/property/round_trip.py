"""Writes random changelogs in each format that carries changes, and reads them back.

What comes back must be a well-formed changelog that leaves the same table.
"""

import random
import sys
from collections import Counter

import changelog
import streams
from changelog import MARK, Mismatch, require
from shell import case_parser, run

FORMATS = ["changelog", "debezium", "canal", "maxwell"]
# It gives each key one row, as upserts need.
KEYED = "cl-agg -k k,city -s 'count(*) as n, sum(price) as total'"


def table_of(lines, *, by_bytes):
    table = changelog.Table(by_bytes=by_bytes)
    table.apply(changelog.sections(lines)[0])
    return Counter(frozenset(row.items()) for row in table.rows())


def routes(rng):
    """Yields the stage that makes the changelog, and the options to write and to read it."""
    for name in FORMATS:
        yield "cat", f"--format {name}" + rng.choice(["", " -k city"]), f"--format {name}"
    name = rng.choice(FORMATS[1:])
    yield KEYED, f"--format {name} -k k,city", f"--format {name} -k k,city"
    yield KEYED, "-k k,city", "--format upsert -k k,city"


def through(topic, writing, reading):
    if not topic:
        return f"cl-write {writing} | cl-read {reading}"
    reading = reading.replace("upsert -k k,city", "upsert")
    return f"cl-write -t {topic} --create 3 {writing} && cl-read -t {topic} -e {reading}"


def check_seed(seed, topic_prefix):
    rng = random.Random(seed)
    stream = streams.Stream(rng, rng.choice([5, 40, 300]))
    lines = [line for line in stream.lines() if line != MARK]
    for number, (stage, writing, reading) in enumerate(routes(rng)):
        command = through(topic_prefix and f"{topic_prefix}-{seed}-{number}", writing, reading)
        try:
            written = run(stage, lines)
            back = run(command, written)
            is_same = table_of(back, by_bytes=stream.is_tidy) == table_of(written, by_bytes=False)
            require(is_same, "another table came back")
        except Mismatch as problem:
            sys.exit(f"seed {seed}: {stage} | {command}: {problem}")


def main():
    parser = case_parser(__doc__)
    parser.add_argument("--topics", metavar="PREFIX", help="go through new topics at $CL_BROKERS")
    arguments = parser.parse_args()
    for seed in range(arguments.seed, arguments.seed + arguments.cases):
        check_seed(seed, arguments.topics)
    print(f"{arguments.cases} changelogs came back")


if __name__ == "__main__":
    main()
