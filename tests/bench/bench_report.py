"""Reports of libpython3.11 and of very many stacks, beside perf report and objdump.

perf takes minutes for the lines of the whole profile, so lines are compared on a tenth of it.
perf's frame-pointer chains end after a few frames of this library, and operf's stacks are whole. So
the call graph is judged on perf's own recording, imported, and the whole stacks get a second row.
"""
import subprocess
from collections.abc import Iterator
from pathlib import Path

import python_profile as python
from measure import RUNS, Row, compare, interleave, measure
from programs import tangle

POLL = 0.001
SYMBOL_SAMPLES = 60_000
STACKS = 100_000


def by_symbol(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    """--by tells functions of one name apart by their files, and so reads debug information."""
    data, session, period = scratch / "symbols.data", scratch / "symbols.d", python.PERIOD_NS
    program = ["python3.11d", "-I", "-c", python.WORK, str(SYMBOL_SAMPLES * period / 1e9)]
    python.run([bin_dir / "operf", "-d", session, "-e", f"cpu-clock:{period}", *program])
    python.run(["perf", "record", "-o", data, "-N", "--no-bpf-event", "-e", "cpu-clock",
                "-c", str(period), *program])
    peer = ["perf", "report", "--stdio", "-i", data, "--sort=dso,symbol"]
    for option in ("-l", "--by=image,symbol"):
        ours = [bin_dir / "opreport", "--session-dir", session, option]
        results = interleave(lambda: measure(ours, poll=POLL), lambda: measure(peer, poll=POLL))
        yield compare(f"{option} of python3.11d: time", "s", "cpu_with_children", results, 0.15)
        yield compare(f"{option} of python3.11d: memory", "MB", "peak_mb", results, 0.5)


def many_stacks(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    """Both read perf's recording. Importing it is done once, and has a row of its own."""
    data, session = scratch / "tangle.data", scratch / "tangle.d"
    python.run(["perf", "record", "-o", data, "-N", "--no-bpf-event", "-e", "cpu-clock",
                "-c", str(python.PERIOD_NS), "-g", *tangle(scratch, STACKS, python.PERIOD_NS)])
    importing = measure([bin_dir / "opimport", "-d", session, data], poll=POLL)
    export = [bin_dir / "opexport", "--session-dir", session, "--to=folded"]
    folded = subprocess.check_output(export, stderr=subprocess.DEVNULL)
    yield Row("distinct stacks, beside 100,000", "1000", [folded.count(b"\n") / 1000],
              [STACKS / 1000], 1, at_least=True)
    results = interleave(
        lambda: measure([bin_dir / "opreport", "--session-dir", session, "--total"], poll=POLL),
        lambda: measure(["perf", "report", "--stdio", "-i", data, "--children", "-g", "none"],
                        poll=POLL),
    )
    yield compare("--total of those: time", "s", "cpu_with_children", results, 0.3)
    yield compare("--total of those: memory", "MB", "peak_mb", results, 1)
    once = [importing], results[1][:1]
    yield compare("import, beside perf's report: time", "s", "cpu_with_children", once, None)
    yield compare("import, beside perf's report: memory", "MB", "peak_mb", once, None)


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
    yield from by_symbol(bin_dir, scratch)
    yield from many_stacks(bin_dir, scratch)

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
