"""The collector's highest loss-free rate on one core, from samples of python3 that are replayed as
those of many short processes.

The peer is what a machine of that many busy CPUs produces at the default 1,000 samples a second
each. With stacks, a machine of 256 CPUs gets four collectors, so each must keep up with 64.
"""
import subprocess

from measure import RUNS, Row
from programs import real


def rows(bin_dir, scratch):
    for kind, cpus, target in (("flat", 256, 1), ("stacks", 64, 1), ("stacks", 256, None)):
        argv = [bin_dir.parent / "tests/replay", str(cpus), kind, *real(scratch)["python3"]]
        rates = [int(subprocess.check_output(argv, cwd=scratch)) / 1000 for _ in range(RUNS)]
        yield Row(f"samples a second on one core, beside {cpus} CPUs': {kind}", "1000/s",
                  rates, [cpus] * RUNS, target, at_least=True)
