"""What the recorder itself costs beside lean perf: to start, to go on, in memory and on disk.

perf takes a few tenths of a second to start, so a short run would measure only that. The steady
cost is each recorder's own CPU clock over WINDOW seconds, from SETTLE seconds after its start. The
two record at the same time, each a program of its own.
"""
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import (RUNS, Row, compare, cpu_clock, finish, interleave, measure, peak_kb, start,
                     wake_ups)
from programs import current_bytes, endless, operf, perf_bytes, perf_record, workload

SETTLE, WINDOW, WHOLE = 2.5, 8, 11


@dataclass
class Mode:
    name: str
    hz: int
    cpu_target: float
    disk_target: float
    has_stacks: bool = False
    program: str = "python3"


MODES = [
    Mode("flat, 1 kHz", hz=1000, cpu_target=2, disk_target=0.25),
    Mode("flat, 10 kHz", hz=10_000, cpu_target=1, disk_target=0.25),
    Mode("whole stacks, 1 kHz", hz=1000, cpu_target=0.3, disk_target=0.03, has_stacks=True),
    Mode("whole stacks of xz, 1 kHz", hz=1000, cpu_target=0.3, disk_target=0.03, has_stacks=True,
         program="xz"),
]


@dataclass
class Steady:
    cpu: float  # ms a second
    wake_ups: float  # a second
    peak_mb: float


def watch(argv: list) -> Steady:
    recorder = start(argv)
    clock = cpu_clock(recorder.pid)
    time.sleep(SETTLE)
    cpu, woken = time.clock_gettime(clock), wake_ups(recorder.pid)
    time.sleep(WINDOW)
    steady = Steady(cpu=1000 * (time.clock_gettime(clock) - cpu) / WINDOW,
                    wake_ups=(wake_ups(recorder.pid) - woken) / WINDOW,
                    peak_mb=peak_kb(recorder.pid) / 1024)
    finish(recorder)
    return steady


def watch_both(bin_dir: Path, scratch: Path, mode: Mode, program: list) -> list[Steady]:
    command = ["sh", "-c", f'timeout {WHOLE} "$@"; true', "sh", *program]
    our_flags = ["-g"] if mode.has_stacks else []
    peer_flags = ["--call-graph", "dwarf"] if mode.has_stacks else []
    with ThreadPoolExecutor() as pool:
        return list(pool.map(watch, [operf(bin_dir, scratch, mode.hz, *our_flags, *command),
                                     perf_record(scratch, mode.hz, *peer_flags, *command)]))


def start_up(bin_dir: Path, scratch: Path):
    ours, peer = operf(bin_dir, scratch, 1000, "true"), perf_record(scratch, 1000, "true")
    results = interleave(lambda: measure(ours, poll=None), lambda: measure(peer, poll=None))
    yield compare("start-up: wall time to profile true", "s", "wall", results, 0.1)
    yield compare("start-up: CPU time to profile true", "s", "cpu", results, None)


def asleep(bin_dir: Path, scratch: Path):
    """One run: a recorder with nothing to do hardly varies."""
    ours, peer = watch_both(bin_dir, scratch, MODES[0], ["sleep", "inf"])
    yield Row("steady CPU time: the program asleep", "ms/s", [ours.cpu], [peer.cpu], None)
    yield Row("wake-ups, beside 2 a second: the program asleep", "1/s", [ours.wake_ups], [2], 1)


def busy(bin_dir: Path, scratch: Path, mode: Mode):
    runs, our_sizes, peer_sizes = [], [], []
    for _ in range(RUNS):
        runs.append(watch_both(bin_dir, scratch, mode, endless(scratch)[mode.program]))
        our_sizes.append(current_bytes(scratch) / 1e3)
        peer_sizes.append(perf_bytes(scratch) / 1e3)
    results = list(zip(*runs))
    yield compare(f"steady CPU time: {mode.name}", "ms/s", "cpu", results, mode.cpu_target)
    yield compare(f"peak memory: {mode.name}", "MB", "peak_mb", results,
                  None if mode.has_stacks else 0.35)
    yield Row(f"sample files of {WHOLE} s: {mode.name}", "kB", our_sizes, peer_sizes,
              mode.disk_target)


def lost_percent(bin_dir: Path, scratch: Path, *options) -> float:
    argv = [bin_dir / "operf", "-d", scratch / "session", "-g", *options]
    said = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    kept, lost = map(int, re.search(r"(\d+) samples, (\d+) lost", said).groups())
    return 100 * lost / (kept + lost)


def pressure(bin_dir: Path, scratch: Path):
    """The peer is a loss of 1%."""
    crowd = workload(scratch, "crowd")
    fill = ["/usr/bin/python3", "-I", "-c", "b'x' * 160_000_000"]
    for name, options in (("5,000 runnable threads", ["-e", "cpu-clock:1000000", crowd, "5000"]),
                          ("each page fault of 160 MB", ["-e", "page-faults:1", *fill])):
        losses = [lost_percent(bin_dir, scratch, *options) for _ in range(RUNS)]
        yield Row(f"samples lost with stacks: {name}", "%", losses, [1] * RUNS, 1)


def rows(bin_dir: Path, scratch: Path):
    yield from start_up(bin_dir, scratch)
    yield from asleep(bin_dir, scratch)
    for mode in MODES:
        yield from busy(bin_dir, scratch, mode)
    yield from pressure(bin_dir, scratch)
