"""Reports of a large profile of libpython3.11, beside perf report and objdump.

perf takes minutes for the lines of the whole profile, so lines are compared on a tenth of it.
perf's frame-pointer chains end after a few frames of this library, and operf's stacks are whole. So
the call graph is judged on perf's own recording, imported, and the whole stacks get a second row.
"""
import subprocess

import python_profile as python
from measure import RUNS, Row, compare, interleave, measure

POLL = 0.001


def rows(bin_dir, scratch):
    def ours(tool, session, *options):
        return lambda: measure([bin_dir / tool, "--session-dir", session, *options], poll=POLL)

    def perf(data, *options):
        return lambda: measure(["perf", "report", "--stdio", "-i", data, *options], poll=0.01)

    def pair(name, results, time_target, memory_target):
        yield compare(f"{name}: time", "s", "cpu_with_children", results, time_target)
        yield compare(f"{name}: memory", "MB", "peak_mb", results, memory_target)

    flat = python.record_ours(bin_dir, scratch)
    lines = subprocess.check_output([bin_dir / "opreport", "--session-dir", flat, "--by=file"])
    if b"ceval.c" not in lines:
        raise FileNotFoundError("libpython3.11 has no debug information: run scripts/setup bench")
    yield from pair(
        "report by symbol",
        interleave(ours("opreport", flat, "-l"), perf(python.record_perf(scratch))),
        0.2,
        0.5,
    )

    tenth = python.SAMPLES // 10
    results = interleave(
        ours("opreport", python.record_ours(bin_dir, scratch, tenth), "--by=line"),
        perf(python.record_perf(scratch, tenth), "--sort=srcline"),
    )
    yield compare("report by line, 30,000 samples: time", "s", "cpu_with_children", results, 0.05)
    peaks = [ours("opreport", flat, "--by=line")().peak_mb for _ in range(RUNS)]
    yield Row("report by line: memory, beside 64 MB", "MB", peaks, [64] * RUNS, 1)

    chains = python.record_perf(scratch, options=("-g",))
    python.run([bin_dir / "opimport", "-d", scratch / "imported", chains])
    peer = perf(chains, "--no-children", "--no-inline")
    stacks = python.record_ours(bin_dir, scratch, stacks=True)
    for name, session, targets in (
        ("call graph of the same chains", scratch / "imported", (0.15, 0.25)),
        ("call graph of whole stacks", stacks, (None, None)),
    ):
        results = interleave(ours("opreport", session, "-c", "--no-inline"), peer)
        yield from pair(name, results, *targets)

    results = interleave(
        ours("opannotate", flat, "-a"),
        lambda: measure(["objdump", "-d", "-l", python.LIBRARY], poll=0.05),
    )
    yield compare(
        "annotated assembly, beside objdump -d -l: time", "s", "cpu_with_children", results, 0.3
    )
