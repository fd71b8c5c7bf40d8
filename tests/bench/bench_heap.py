"""--heap on a loop of malloc and free, and on a compiler, beside the program alone and heaptrack.

The slowdown is that of the program, from its exec to its exit. A row with no target adds operf's
start and end. The time that each tool adds is without its time for `true`. heaptrack runs with
--raw, which leaves the reading of symbols for later, as operf does.
"""
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

from measure import RUNS, Row, interleave, measure
from programs import real, workload

LOOP_TURNS = 30_000_000
EXACT_TURNS = 200_000
ARRAYS = "import numpy\nfor _ in range(5000): numpy.ones(1 << 17)"


def timed(tools, program, runs=RUNS):
    """For each tool, its runs."""
    return zip(*([measure([*tool, *program], poll=None) for tool in tools] for _ in range(runs)))


def own_time(tool, program):
    shell = ["bash", "-c", 'TIMEFORMAT=%3R; { time "$@" >/dev/null 2>&1; } 2>&1', "bash"]
    argv = [str(word) for word in (*tool, *shell, *program)]
    return float(subprocess.check_output(argv, stderr=subprocess.DEVNULL))


def walls(runs):
    return [run.wall for run in runs]


def added(runs, alone, field):
    return [getattr(run, field) - getattr(base, field) for run, base in zip(runs, alone)]


def less(runs, starts):
    wall = median(walls(starts))
    cpu = median(start.cpu_with_children for start in starts)
    return [replace(run, wall=run.wall - wall, cpu_with_children=run.cpu_with_children - cpu)
            for run in runs]


def rows(bin_dir, scratch):
    if not shutil.which("heaptrack"):
        print("heap: skipped, as heaptrack is not installed", file=sys.stderr)
        return
    os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))
    operf = [Path(bin_dir, "operf"), "-d", Path(scratch, "session"), "--heap"]
    tools = ([], operf, ["heaptrack", "--raw", "-o", Path(scratch, "heaptrack")])
    bare, our_start, peer_start = timed(tools, ["/bin/true"], 3 * RUNS)
    yield Row("start, beside heaptrack's", "s", walls(our_start), walls(peer_start), None)
    # A compiler's runs differ by more than the target allows, so it gets more of them.
    for name, program, target, runs in (
        ("malloc and free", [workload(scratch, "heap"), "loop", LOOP_TURNS], 1.5, RUNS),
        ("cc1", real(scratch)["cc1"], 1.05, 3 * RUNS),
    ):
        measure([*operf, *program], poll=None)
        own = interleave(lambda: own_time(operf, program), lambda: own_time([], program), runs)
        yield Row(f"{name}: its own time with --heap, beside none", "s", *own, target)
        alone, ours, peer = timed(tools, program, runs)
        yield Row(f"{name}: the same with operf's start and end", "s", walls(ours),
                  walls(alone), None)
        alone, ours, peer = less(alone, bare), less(ours, our_start), less(peer, peer_start)
        for what, field, most in (("time", "wall", 0.1), ("CPU time", "cpu_with_children", None)):
            yield Row(f"{name}: {what} added, beside heaptrack", "s", added(ours, alone, field),
                      added(peer, alone, field), most)
    alone, ours = timed(([], [*operf, "--heap-interval=1"]),
                        [workload(scratch, "heap"), "loop", EXACT_TURNS])
    yield Row("an exact block: time added, beside 1 us", "us",
              [10**6 * wall / EXACT_TURNS for wall in added(ours, alone, "wall")], [1] * RUNS, None)
    if subprocess.run(["/usr/bin/python3", "-c", "import numpy"], capture_output=True).returncode:
        print("heap: numpy's row is skipped, as it is not installed", file=sys.stderr)
        return
    alone, ours = timed(tools[:2], ["/usr/bin/python3", "-c", ARRAYS])
    yield Row("5,000 numpy arrays: time with --heap, beside none", "s", walls(ours), walls(alone),
              None)
