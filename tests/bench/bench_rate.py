"""The collector's highest loss-free rate on one core, from replayed samples of python3.

The peer is what a machine of that many busy CPUs produces at the default 1,000 samples a second
each. A ratio under 1 tells by how much that machine must lower its rate.
"""
import subprocess

from measure import RUNS, Row
from programs import real


def rows(bin_dir, scratch):
    for kind in ("flat", "stacks"):
        for cpus in (8, 256):
            argv = [bin_dir.parent / "tests/replay", str(cpus), kind, *real(scratch)["python3"]]
            rates = [int(subprocess.check_output(argv, cwd=scratch)) / 1000 for _ in range(RUNS)]
            yield Row(f"samples a second on one core, beside {cpus} CPUs': {kind}", "1000/s",
                      rates, [cpus] * RUNS, 1, at_least=True)
