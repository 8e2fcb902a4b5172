"""Running a pipeline that must succeed, and the options that choose the cases to run."""

import argparse
import subprocess

from changelog import require

TIMEOUT_SECONDS = 60


def case_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=1, help="of the first case")
    parser.add_argument("--cases", type=int, default=100)
    return parser


def run(command, lines):
    process = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        input="".join(line + "\n" for line in lines).encode(),
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
    )
    errors = process.stderr.decode(errors="replace")
    require(process.returncode == 0, f"exit status {process.returncode}: {errors}")
    return process.stdout.decode().split("\n")[:-1]
