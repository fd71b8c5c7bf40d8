"""The CPU time to record a minute of python3 and to report it, beside lean perf and perf report.

The two record at the same time, each an interpreter of its own. Neither expands inlined calls.
"""
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import RUNS, Row, measure
from programs import endless, for_seconds, operf, perf, perf_record

HZ, SECONDS = 1000, 60


def cost(record: list, report: list) -> float:
    return measure(record, poll=None).cpu + measure(report, poll=None).cpu_with_children


def row(name: str, target: float, records: list, reports: list) -> Row:
    with ThreadPoolExecutor() as pool:
        ours, peer = zip(*(list(pool.map(cost, records, reports)) for _ in range(RUNS)))
    return Row(f"CPU time to record {SECONDS} s and report it: {name}", "s", ours, peer, target)


def rows(bin_dir: Path, scratch: Path):
    command = for_seconds(SECONDS, endless(scratch)["python3"])
    opreport = [bin_dir / "opreport", "--session-dir", scratch / "session"]
    yield row("flat", 0.3,
              [operf(bin_dir, scratch, HZ, *command), perf_record(scratch, HZ, *command)],
              [[*opreport, "-l"], perf(scratch, "report", "--stdio", "--sort=dso,symbol")])
    yield row("stacks", 0.1,
              [operf(bin_dir, scratch, HZ, "-g", *command),
               perf_record(scratch, HZ, "--call-graph", "dwarf", *command)],
              [[*opreport, "-c", "--no-inline"],
               perf(scratch, "report", "--stdio", "--no-children", "--no-inline")])
