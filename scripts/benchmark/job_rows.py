"""The rows for cl-job: what checkpoints, a restore and a group cost."""

from .kafka_rows import warmed
from .model import Row, Side, Target
from .peers import quote

PER_USER = "cl-agg -k user_id -s 'count(*) as n, sum(price) as s'"


def job(folder: str, pipeline: str, options: str = "") -> str:
    return f"cl-job {options}{folder} {quote(pipeline)}"


# Five passes over as many keys as there are rows, each pass in another order.
MAKE_KEYS = r"""for step in 1 7919 15013 104729 611953; do
    [[ -s keys-$step.jsonl ]] || awk -v n="$ROWS" -v step=$step 'BEGIN { for (i = 0; i < n; i++)
        printf "{\"user_id\":%d,\"price\":%d.25}\n", i * step % n, i % 1000 }' >keys-$step.jsonl
done"""
MANY_KEYS_RUN = f"cl-read keys-*.jsonl | {PER_USER}"
MANY_KEYS_JOB = Side("clpipe", job("keys.job", MANY_KEYS_RUN), before="rm -rf keys.job")
MANY_KEYS = Row("many-keys", MANY_KEYS_JOB, Side("no job", MANY_KEYS_RUN), Target(within=1.11),
                is_checked=False, setup=MAKE_KEYS)
PAUSE = Row("longest-pause", MANY_KEYS_JOB, Side("no job", MANY_KEYS_RUN), Target(seconds=0.7),
            is_checked=False, setup=MAKE_KEYS, times_pause=True)

GROWING = f"cl-read clicks.jsonl more.jsonl | {PER_USER}"
RESUME = job("full.job", GROWING)
FILL_STATE = f"rm -rf full.job; : >more.jsonl; {RESUME} >/dev/null"
RESTORE = Row("restore", RESUME, Side("a replay", GROWING), Target(faster=3), is_checked=False,
              setup=FILL_STATE)
FEW_CHANGES = Row(
    "few-changes", Side("clpipe", RESUME, before="cl-gen clicks -n 1000 >>more.jsonl"),
    Side("no changes", RESUME), Target(within=1.5), is_checked=False, setup=FILL_STATE,
    runs_factor=3)

PURCHASES = ("cl-read -e -t by-item | cl-filter -w \"behavior = 'buy'\" | "
             "cl-agg -k item_id -s 'count(*) as n' | cl-write -t bought --create 4 -k item_id")
GROUP = Row(
    "group",
    Side("clpipe", job("group.job", PURCHASES, "--group bench-$$ --partitioned-by item_id "),
         before="rm -rf group.job"),
    Side("a plain job", job("plain.job", PURCHASES), before="rm -rf plain.job"),
    Target(within=1.3, of_cpu=True), is_checked=False, needs_broker=True,
    setup=warmed("cl-write -t by-item --create 12 -k item_id clicks.jsonl", "by-item"))

ROWS = [MANY_KEYS, PAUSE, RESTORE, FEW_CHANGES, GROUP]
