"""The disk that --trace adds for each sample, beside lean perf; and what an active marker costs.

--trace implies stacks, so the flat trace is of perf's own recording, imported.
"""
import json
import subprocess
from pathlib import Path
from typing import Iterator

from measure import ROOT, RUNS, Row, interleave, measure
from programs import endless, for_seconds, operf, perf_bytes, perf_record

HZ = 1000
SECONDS = 4


def session_of(bin_dir: Path, session: Path) -> tuple[int, int, int]:
    """Its samples, and the bytes of its trace and of its sample files."""
    report = subprocess.check_output(
        [bin_dir / "opreport", "--format=json", "--by=event", "--session-dir", session])
    trace, counts = (sum(file.stat().st_size for file in session.glob(f"samples/current/*.{kind}"))
                     for kind in ("optrace", "opdb"))
    return json.loads(report)["rows"][0]["samples"], trace, counts


def disk_rows(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    command = for_seconds(SECONDS, endless(scratch)["python3"])

    def run_perf(*options: str) -> tuple[float, float]:
        """For each sample: the bytes of perf's file, and of its trace once imported."""
        measure(perf_record(scratch, HZ, *options, *command), poll=None)
        measure([bin_dir / "opimport", "--trace", "-d", scratch / "imported",
                 scratch / "perf.data"], poll=None)
        samples, trace, _ = session_of(bin_dir, scratch / "imported")
        return perf_bytes(scratch) / samples, trace / samples

    def run_ours() -> tuple[float, float]:
        measure(operf(bin_dir, scratch, HZ, "--trace", *command), poll=None)
        samples, trace, counts = session_of(bin_dir, scratch / "session")
        return trace / samples, (trace + counts) / samples

    peer, imported = zip(*(run_perf() for _ in range(RUNS)))
    yield Row("trace for each sample, flat", "B", list(imported), list(peer), 0.5)
    ours, deep = interleave(run_ours, lambda: run_perf("--call-graph", "dwarf")[0])
    yield Row("trace for each sample, with stacks", "B", [pair[0] for pair in ours], deep, 0.1)
    yield Row("  with its sample file", "B", [pair[1] for pair in ours], deep, 0.1)


def marker_row(bin_dir: Path, scratch: Path) -> Row:
    program = scratch / "marker_cost"
    subprocess.run(["gcc", "-O2", "-I", ROOT / "include", ROOT / "tests/workloads/marker_cost.c",
                    bin_dir / "../lib/libopscope.a", "-o", program], check=True)
    costs = [int(subprocess.check_output(operf(bin_dir, scratch, HZ, "--trace", program),
                                         stderr=subprocess.DEVNULL)) for _ in range(RUNS)]
    return Row("an active marker, beside 1 us", "ns", costs, [1000] * RUNS, 1)


def rows(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    yield marker_row(bin_dir, scratch)
    yield from disk_rows(bin_dir, scratch)
