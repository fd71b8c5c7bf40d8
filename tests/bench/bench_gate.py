"""How often --fail-on-regression=5 fails equal programs, and how often it catches one that grew.

Pools of short runs are recorded once, while another xz comes and goes. Each comparison then draws
five runs a side from a pool, keeping their order in time, so that it meets the machine's real
drift. Comparisons share runs, so they are not independent.
"""
import json
import os
import random
import statistics
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from measure import Row, start
from programs import real, workload

SIDE = 5
EQUAL_RUNS = 160
GROWN_RUNS = 60
DRAWS = 300
ROUNDS = 100
GROWTH = 10


@contextmanager
def neighbour(data):
    """Works and rests in turn, each for one to five seconds."""
    done, moods = threading.Event(), random.Random(1)

    def come_and_go():
        while not done.wait(moods.uniform(1, 5)):
            busy = start(["xz", "-6", "-T1", "-c", *[data] * 100])
            done.wait(moods.uniform(1, 5))
            busy.kill()
            busy.wait()

    thread = threading.Thread(target=come_and_go)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Pool:
    def __init__(self, bin_dir, scratch):
        self.bin_dir, self.folder = bin_dir, Path(scratch, "pool")

    def record(self, name, command, runs=1):
        subprocess.run([Path(self.bin_dir, "operf"), "-d", self.folder, f"--repeat={runs}",
                        f"--save={name}", *map(str, command)], check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def report(self, *words):
        """Whether the gate failed, and the rows by function."""
        done = subprocess.run([Path(self.bin_dir, "opreport"), f"--session-dir={self.folder}",
                               "--by=symbol", "--format=json", *words], capture_output=True)
        assert done.returncode in (0, 2), done.stderr
        return done.returncode == 2, {r["symbol"]: r for r in json.loads(done.stdout)["rows"]}

    def gate(self, before, after):
        return self.report("--fail-on-regression=5", "{", "session:" + ",".join(before), "}",
                           "{", "session:" + ",".join(after), "}")


def names(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


def record_pools(pool, scratch):
    data, short = real(scratch)["xz"][-1], Path(scratch, "short")
    short.write_bytes(data.read_bytes()[:600_000])
    chores = workload(scratch, "chores")
    with neighbour(data):
        for name in names("xz", range(EQUAL_RUNS)):
            pool.record(name, ["xz", "-6", "-T1", "-c", short])
        pool.record("trial", [chores, ROUNDS], SIDE)
        share = pool.report("session:trial")[1]["hash"]["percent"]
        for number in range(GROWN_RUNS):
            pool.record(f"same{number}", [chores, ROUNDS])
            pool.record(f"grown{number}", [chores, round(ROUNDS * (1 + GROWTH / share))])


def series(first):
    return range(first, first + SIDE)


def one_each(dice):
    first = dice.randrange(EQUAL_RUNS - 1)
    return [first], [first + 1]


def in_turn(dice):
    first = dice.randrange(EQUAL_RUNS - 2 * SIDE + 1)
    return zip(*(dice.sample([first + 2 * n, first + 2 * n + 1], 2) for n in range(SIDE)))


def back_to_back(dice):
    first = dice.randrange(EQUAL_RUNS - 2 * SIDE + 1)
    return series(first), series(first + SIDE)


def far_apart(dice):
    early, late = sorted(dice.sample(range(EQUAL_RUNS - 2 * SIDE + 2), 2))
    return series(early), series(late + SIDE - 1)


def false_alarms(pool):
    dice = random.Random(2)
    for title, draw, target in (
        ("one run a side", one_each, None), ("in turn", in_turn, 1),
        ("back to back", back_to_back, 1), ("at any two times", far_apart, 1),
    ):
        failures = sum(pool.gate(*(names("xz", side) for side in dice.sample([*draw(dice)], 2)))[0]
                       for _ in range(DRAWS))
        yield Row(f"equal runs of xz fail, {title}", "%", [100 * failures / DRAWS], [1], target)


def catches(pool):
    for title, offset in ("in turn", 0), ("back to back", SIDE):
        results = [pool.gate(names("same", series(first)), names("grown", series(first + offset)))
                   for first in range(GROWN_RUNS - SIDE - offset + 1)]
        caught = sum(failed and rows["hash"]["significant"] for failed, rows in results)
        median = {key: statistics.median(rows["hash"][key] for _, rows in results)
                  for key in ("impact", "detectable")}
        yield Row(f"growth of {GROWTH}% is caught, {title}", "%", [100 * caught / len(results)],
                  [90], 1, at_least=True)
        yield Row("  said to be detectable, beside the growth", "%", [median["detectable"]],
                  [median["impact"]], None)


def rows(bin_dir, scratch):
    os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))
    pool = Pool(bin_dir, scratch)
    record_pools(pool, scratch)
    yield from false_alarms(pool)
    yield from catches(pool)
