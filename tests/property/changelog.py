"""Reading changelog lines, checking that they are well formed, and applying them."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal

# Stages pass control lines on in their place, so a mark in the output shows how much of it the
# input before that mark caused. One run thus gives the results of many prefixes.
MARK = "!mark"
LINE = re.compile(r"(?:(\+I|-U|\+U|-D)[\t ]+)?(\{.*\})")


class Mismatch(Exception):
    """A promise that a tool did not keep."""


def require(holds, problem):
    if not holds:
        raise Mismatch(problem)


@dataclass(frozen=True)
class Record:
    tag: str  # empty for a fact
    text: str
    row: dict


def parse_record(line):
    match = LINE.fullmatch(line)
    require(match, f"not a record: {line!r}")
    try:
        row = json.loads(match[2], parse_int=Decimal, parse_float=Decimal)
    except ValueError:
        raise Mismatch(f"not JSON: {line!r}") from None
    return Record(match[1] or "", match[2], row)


def sections(lines):
    """The records before each mark, and those after the last."""
    result = [[]]
    for line in lines:
        if line == MARK:
            result.append([])
        else:
            result[-1].append(parse_record(line))
    return result


def steps(records):
    """Yields (old, new), either of which may be None. An adjacent -U and +U are one step."""
    pending = list(reversed(records))
    while pending:
        record = pending.pop()
        if record.tag == "-U" and pending and pending[-1].tag == "+U":
            yield record, pending.pop()
        elif record.tag.startswith("-"):
            yield record, None
        else:
            yield None, record


def check_pairs(records):
    for old, new in steps(records):
        if old and new:
            require(old.text != new.text, f"a pair changes nothing: {new.text}")
        else:
            require((old or new).tag not in ("-U", "+U"), f"half a pair: {(old or new).text}")


class Table:
    """The rows that a changelog leaves, in order of arrival."""

    def __init__(self, *, by_bytes):
        self.by_bytes = by_bytes
        self.records = []

    def apply(self, records):
        for old, new in steps(records):
            position = old and self.find(old)
            # An updated row arrives anew, unless the pair has the same bytes twice.
            if old and new and old.text == new.text:
                continue
            if old:
                del self.records[position]
            if new:
                self.records.append(new)

    def is_same(self, a, b):
        return a.text == b.text if self.by_bytes else a.row == b.row

    def find(self, retraction):
        """Of equal rows, a retraction takes the oldest. It never takes a fact."""
        for position, record in enumerate(self.records):
            if record.tag and self.is_same(record, retraction):
                return position
        raise Mismatch(f"nothing to retract: {retraction.text}")

    def rows(self):
        return [record.row for record in self.records]


class UpsertTable:
    """The rows that the facts of cl-dedup leave."""

    def __init__(self, key_names):
        self.key_names = key_names
        self.by_key = {}

    def apply(self, records):
        for record in records:
            require(not record.tag, f"not a fact: {record.text}")
            row = dict(record.row)
            key = tuple(row.get(name) for name in self.key_names)
            if row.pop("_deleted", False):
                require(self.by_key.pop(key, None) == row, f"not the key's row: {record.text}")
            else:
                require(self.by_key.get(key) != row, f"twice running: {record.text}")
                self.by_key[key] = row

    def rows(self):
        return list(self.by_key.values())
