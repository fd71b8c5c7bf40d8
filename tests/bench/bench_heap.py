"""--heap on a loop of malloc and free, and on a compiler, beside the program alone and heaptrack.

Times are from the tool's start to its end. heaptrack runs with --raw, which leaves the reading of
symbols for later, as operf does.
"""
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import RUNS, Row, measure
from programs import real, workload

LOOP_TURNS = 30_000_000
EXACT_TURNS = 200_000
ARRAYS = "import numpy\nfor _ in range(5000): numpy.ones(1 << 17)"


def timed(tools, program, runs=RUNS):
    """For each tool, its runs."""
    return zip(*([measure([*tool, *program], poll=None) for tool in tools] for _ in range(runs)))


def walls(runs):
    return [run.wall for run in runs]


def added(runs, alone, field):
    return [getattr(run, field) - getattr(base, field) for run, base in zip(runs, alone)]


def rows(bin_dir, scratch):
    if not shutil.which("heaptrack"):
        print("heap: skipped, as heaptrack is not installed", file=sys.stderr)
        return
    os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))
    operf = [Path(bin_dir, "operf"), "-d", Path(scratch, "session"), "--heap"]
    tools = ([], operf, ["heaptrack", "--raw", "-o", Path(scratch, "heaptrack")])
    # A compiler's runs differ by more than the target allows, so it gets more of them.
    for name, program, target, runs in (
        ("malloc and free", [workload(scratch, "heap"), "loop", LOOP_TURNS], 1.5, RUNS),
        ("cc1", real(scratch)["cc1"], 1.05, 3 * RUNS),
    ):
        measure([*operf, *program], poll=None)
        alone, ours, peer = timed(tools, program, runs)
        yield Row(f"{name}: time with --heap, beside none", "s", walls(ours), walls(alone), target)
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
