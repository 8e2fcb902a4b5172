"""Windows over rows that are out of order, in several files, and closed by watermarks.

No row may be late, the result must be SQLite's, and nothing may be printed for a window once a
watermark has passed it.
"""

import random
import shlex
import sys
import tempfile
from pathlib import Path

import changelog
import expressions
import reference
import streams
import windows
from changelog import Mismatch, require
from shell import case_parser, run
from streams import NUMBER, STRING

WATERMARK = "!watermark "
COLUMNS = {"at": NUMBER, "city": STRING}
RESULT = {"window_start": STRING, "window_end": STRING, "city": STRING, "n": NUMBER}
SQL = """
    {windowed} SELECT time_text(start) AS window_start, time_text(stop) AS window_end, city,
    count(*) AS n FROM windowed GROUP BY start, stop, city
"""
TOP_SQL = """
    SELECT window_start, window_end, city, n FROM (
        SELECT *, row_number() OVER (PARTITION BY window_start, window_end ORDER BY n DESC, city)
        AS place FROM ({counts})) WHERE place = 1
"""


def random_file(rng, disorder):
    """`at` counts tenths of a second, and no row is more than `disorder` behind an earlier one."""
    now, lines = rng.randrange(-30, 30), []
    for _ in range(rng.choice([0, 3, 40, 150])):
        now += rng.choice([0, 0, 1, 1, 2, 12])
        city = rng.choice(streams.WORDS[:3])
        lines.append(f'{{"at":{now - rng.randint(0, disorder)},"city":"{city}"}}')
    return lines


def check_order(output):
    """Returns the records."""
    watermark, records = "", []
    for line in output:
        if line.startswith(WATERMARK):
            require(line > WATERMARK + watermark, f"time stood still or went back: {line}")
            watermark = line.removeprefix(WATERMARK)
            continue
        records.append(changelog.parse_record(line))
        require(records[-1].row["window_end"] > watermark, f"after {watermark}: {line}")
    return records


def random_query(rng):
    keys = {"city": expressions.column(rng, {"city": STRING}, STRING)}
    window, windowed = windows.random_window(rng, COLUMNS, keys, has_only_facts=True)
    command = f"cl-agg --window {shlex.quote(window)} -k city -s 'count(*) as n'"
    sql = SQL.format(windowed=windowed)
    if rng.random() < 0.5:
        command += " | cl-topn -k window_start,window_end -o 'n desc, city' -n 1"
        sql = TOP_SQL.format(counts=sql)
    return command + rng.choice(["", " --final"]), sql


def check_seed(seed, folder):
    rng = random.Random(seed)
    disorder = rng.choice([0, 3, 25])
    files = {folder / str(n): random_file(rng, disorder) for n in range(rng.choice([1, 1, 3]))}
    for path, lines in files.items():
        path.write_text("".join(line + "\n" for line in lines))
    watermark = f"to_timestamp_ltz((at - {disorder}) * 100, 3)"
    query, sql = random_query(rng)
    command = shlex.join(["cl-read", "--watermark", watermark, *map(str, files)]) + " | " + query
    rows = [changelog.parse_record(line).row for lines in files.values() for line in lines]
    try:
        result = changelog.Table(by_bytes=True)
        result.apply(check_order(run(command, [])))
        reference.compare(RESULT, result.rows(), reference.Reference(COLUMNS).query(sql, rows))
    except Mismatch as problem:
        sys.exit(f"seed {seed}: {command}: {problem}")


def main():
    parser = case_parser(__doc__)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.seed, arguments.seed + arguments.cases):
            check_seed(seed, Path(folder))
    print(f"{arguments.cases} windowed pipelines agree with SQLite")


if __name__ == "__main__":
    main()
