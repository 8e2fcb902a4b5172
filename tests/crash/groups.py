"""Members of a group that come, go, die and pause while input flows."""

import os
import signal
import sys
import time
from collections import Counter

from trial import require, wait_until

PARTITIONS = 12


def owners(trial):
    """The process id of each partition's owner."""
    names = (entry.get("owner") or "0" for entry in trial.status().get("partitions", []))
    return [int(name.rsplit("-", 1)[-1]) for name in names]


def checkpoints(trial):
    return [entry["checkpoint"] for entry in trial.status()["partitions"]]


def await_balance(trial, members):
    """Waits until just these members share the partitions, and each partition commits again."""
    fair = Counter({run.process.pid: PARTITIONS // len(members) for run in members})

    def holds(condition):
        time.sleep(0.1)
        for run in members:
            require(run.process.poll() is None, f"a member has ended: {run.said()}")
        return condition()

    wait_until(lambda: holds(lambda: Counter(owners(trial)) == fair), "a fair assignment")
    before = checkpoints(trial)

    def have_all_committed():
        return all(now > then for now, then in zip(checkpoints(trial), before))

    wait_until(lambda: holds(have_all_committed), "commits")


def churn(trial, rng, rounds):
    trial.feed()
    members = [trial.start(is_endless=True) for _ in range(3)]
    await_balance(trial, members)
    for _ in range(rounds):
        for event in rng.sample(["leave", "kill", "pause"], 3):
            time.sleep(rng.random())
            victim = members.pop(rng.randrange(len(members)))
            start = time.monotonic()
            if event == "leave":
                victim.process.terminate()
                victim.require_success()
            elif event == "kill":
                victim.process.kill()
            else:
                victim.signal_all(signal.SIGSTOP)
            await_balance(trial, members)
            if os.environ.get("CL_TEST_VERBOSE"):
                print(f"{event}: taken over in {time.monotonic() - start:.1f} s", file=sys.stderr)
            if event == "pause":
                victim.signal_all(signal.SIGCONT)
            members.append(victim if event == "pause" else trial.start(is_endless=True))
            await_balance(trial, members)
    for run in members:
        run.process.terminate()
    for run in members:
        run.require_success()
    trial.finish()
    return Counter(member=3 * rounds)
