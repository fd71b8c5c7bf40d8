"""What every benchmark group shares: measuring a tool, and comparing it with a peer.

A group is a file tests/bench/bench_NAME.py with a function rows(bin_dir, scratch) that yields Rows.
"""
import ctypes
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = int(os.environ.get("BENCH_RUNS", "5"))
ROOT = Path(__file__).resolve().parents[2]
LIBC = ctypes.CDLL(None)


@dataclass
class Usage:
    """Of the tool's own process, all its threads included, without the programs that it ran."""
    wall: float
    cpu: float
    peak_mb: float
    # With the children that it waited for: for a peer that works through helper processes.
    cpu_with_children: float


@dataclass
class Row:
    """One measure. ours[i] and peer[i] come from neighbouring runs."""
    name: str
    unit: str
    ours: list
    peer: list
    target: float  # the most that ours / peer may be; None if there is no target
    at_least: bool = False  # the target is the least instead
    # A comparison with a limit that no profiler can beat. If that meets its own target, it explains
    # why this row misses.
    limit: "Row" = None

    def ratios(self):
        return [a / b if b else float("inf") for a, b in zip(self.ours, self.peer)]

    def met(self):
        ratio = statistics.median(self.ratios())
        return ratio >= self.target if self.at_least else ratio <= self.target


def peak_kb(pid):
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1])
    return 0


def wake_ups(pid: int) -> int:
    """How often its threads have gone to sleep."""
    lines = (line for status in Path(f"/proc/{pid}/task").glob("*/status")
             for line in status.read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt"))


def cpu_clock(pid: int) -> int:
    """For time.clock_gettime(): the CPU time of its threads, without its children."""
    clock = ctypes.c_int()
    LIBC.clock_getcpuclockid(pid, ctypes.byref(clock))
    return clock.value


def start(argv: list, cwd=None, stdout=subprocess.DEVNULL) -> subprocess.Popen:
    return subprocess.Popen([str(a) for a in argv], cwd=cwd, stdin=subprocess.DEVNULL,
                            stdout=stdout, stderr=subprocess.DEVNULL)


def finish(child: subprocess.Popen) -> float:
    """Waits for it to succeed. Returns its CPU time, with the children that it waited for."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return usage.ru_utime + usage.ru_stime


def measure(argv, cwd=None, stdout=subprocess.DEVNULL, poll=0.002):
    """Runs argv, which must succeed. Peak memory is read every `poll` seconds (None: never)."""
    began = time.monotonic()
    child = start(argv, cwd, stdout)
    clock, peak = cpu_clock(child.pid), 0
    # WNOWAIT leaves a zombie, whose CPU clock can still be read.
    while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT | (os.WNOHANG if poll else 0)):
        peak = max(peak, peak_kb(child.pid))
        time.sleep(poll)
    wall, cpu = time.monotonic() - began, time.clock_gettime(clock)
    return Usage(wall, cpu, peak / 1024, finish(child))


def interleave(ours, peer, runs=RUNS):
    """Calls the two functions in turn. Returns their two lists of results."""
    pairs = [(ours(), peer()) for _ in range(runs)]
    return [a for a, _ in pairs], [b for _, b in pairs]


def compare(name, unit, field, results, target):
    """A Row from one field of the two lists of Usage that interleave() gave."""
    ours, peer = ([getattr(u, field) for u in side] for side in results)
    return Row(name, unit, ours, peer, target)


def sample_bytes(session_dir):
    """The size of a session's sample files, kept binaries aside."""
    return sum(f.stat().st_size for f in Path(session_dir, "samples").rglob("*") if f.is_file())
