"""The driver's cost for each sample beside that of perf's ring, in guest instructions.

QEMU's -icount makes the guest's clock count instructions. The cost of an empty overflow handler
is taken off both sides. This shows no cache misses. The last rows add the daemon's work, which a
loop pays for on a guest with one CPU.
"""
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Iterator

from measure import ROOT, RUNS, Row

VM = ROOT / "tests/vm"
KINDS = (("0", "flat sample", 0.25), ("2048", "registers and 2 KB of stack", 0.5),
         ("16384", "registers and 16 KB of stack", 1))
Costs = dict[tuple[str, str], list[float]]


def costs_on(kernel: str, *options: str) -> Costs:
    subprocess.run([VM / "build", "x86_64", kernel], check=True)
    output = subprocess.check_output(
        [VM / "vm", "--kernel", kernel, "--cpus", "1", "--icount", "--timeout", "900",
         VM / "guests/sample_cost.sh", str(RUNS), *options], text=True)
    costs = defaultdict(list)
    for line in output.splitlines():
        sampler, kind, cost = line.split()
        costs[sampler, kind].append(float(cost))
    return costs


def handler_rows(kernel: str, costs: Costs) -> Iterator[Row]:
    for kind, name, target in KINDS:
        ours, peer = (
            [cost - empty for cost, empty in zip(costs[sampler, kind], costs["empty", "0"])]
            for sampler in ("module", "perf"))
        yield Row(f"driver, Linux {kernel}: {name}", "instr", ours, peer, target)


def rows(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    yield from handler_rows("6.1", costs_on("6.1"))
    costs = costs_on("6.12", "daemon")
    yield from handler_rows("6.12", costs)
    for source in ("module", "perf"):
        for depth, name in (("0", "flat"), ("512", "stacks")):
            yield Row(f"a loop under the daemon, {name}, from {source}: beside alone", "instr",
                      costs[f"daemon-{source}", depth], costs["alone", "loop"], None)
