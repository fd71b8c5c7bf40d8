"""The driver's cost for each sample beside that of perf's ring, in guest instructions.

QEMU's -icount makes the guest's clock count instructions. The cost of an empty overflow handler
is taken off both sides. This shows neither cache misses nor the cost of draining.
"""
import subprocess
from collections import defaultdict

from measure import ROOT, RUNS, Row

VM = ROOT / "tests/vm"
KINDS = (("flat", "flat sample", 0.25), ("chain", "sample with a frame-pointer chain", 0.7))


def costs_on(kernel):
    subprocess.run([VM / "build", "x86_64", kernel], check=True)
    output = subprocess.check_output(
        [VM / "vm", "--kernel", kernel, "--cpus", "1", "--icount", "--timeout", "900",
         VM / "guests/sample_cost.sh", str(RUNS)], text=True)
    costs = defaultdict(list)
    for line in output.splitlines():
        sampler, kind, cost = line.split()
        costs[sampler, kind].append(float(cost))
    return costs


def rows(bin_dir, scratch):
    for kernel in ("6.1", "6.12"):
        costs = costs_on(kernel)
        for kind, name, target in KINDS:
            ours, peer = (
                [cost - empty for cost, empty in zip(costs[sampler, kind], costs["empty", "flat"])]
                for sampler in ("module", "perf"))
            yield Row(f"driver, Linux {kernel}: {name}", "instr", ours, peer, target)
