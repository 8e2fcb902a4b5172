"""Checks one row, and then times it."""

import os
import tempfile
from contextlib import nullcontext
from pathlib import Path

from . import check, inputs, shell
from .model import SAMPLE_ROWS, Outcome, Row, Side, Usage

START_UP_ROWS = 100


def commands_of(row: Row) -> str:
    parts = [part for side in row.sides for part in (side.before, side.command, side.result)]
    return "\n".join([row.setup, *parts])


def enter(row: Row, rows: int) -> Path:
    """Readies the row's inputs of this size. $ROWS keeps the topics of two sizes apart."""
    folder = inputs.prepare(commands_of(row), rows)
    os.environ["ROWS"] = str(rows)
    shell.run(row.setup, folder)
    return folder


def check_results(row: Row, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        ours, peer = Path(scratch, "ours"), Path(scratch, "peer")
        for side, output in zip(row.sides, (ours, peer)):
            shell.run(side.before, folder)
            shell.run(side.result or side.command, folder, output)
        check.compare(ours, peer, row.tied)


def time_side(row: Row, side: Side, folder: Path) -> Usage:
    shell.run(side.before, folder)
    if row.probe:
        return shell.measure_delay(side.command, row.probe)
    return shell.measure(side.command, folder)


def best_of(row: Row, folder: Path, runs: int) -> list[Usage]:
    """The fastest run of each side. The sides take turns, so that a slow spell hits both."""
    usages: tuple[list[Usage], list[Usage]] = [], []
    for _ in range(runs * row.runs_factor):
        for side, taken in zip(row.sides, usages):
            if not (side.is_slow and taken):
                taken.append(time_side(row, side, folder))
    return [min(taken, key=lambda usage: usage.wall_s) for taken in usages]


def run_row(row: Row, rows: int, runs: int, should_check: bool) -> Outcome:
    with shell.broker() if row.needs_broker else nullcontext():
        should_check = should_check and row.is_checked
        is_sampled = (row.peer.is_slow or row.needs_broker) and rows > SAMPLE_ROWS
        if should_check and is_sampled:
            check_results(row, enter(row, SAMPLE_ROWS))
        folder = enter(row, rows)
        if should_check and not is_sampled:
            check_results(row, folder)
        ours, peer = best_of(row, folder, runs)
        if not row.peer.has_start_up:
            return Outcome(row, ours, peer)
        return Outcome(row, ours, peer, time_side(row, row.peer, enter(row, START_UP_ROWS)).wall_s)
