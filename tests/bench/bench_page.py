"""opview's page of a real profile with a million samples, beside speedscope's of the same.

Each opens from a file in a fresh Chromium, and is timed until its flame graph is drawn. The page of
1.2 million distinct stacks is timed beside that first one.
"""
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Row, interleave, measure
from programs import tangle, workload

STACKS = 50_000
SAMPLES = 1_000_000
PERIOD_US = 50
ROUNDS = 4
HUGE_STACKS = 1_200_000
TIMER = ["node", ROOT / "tests/page/opening.mjs"]


def seconds_to_open(viewer: str, path: Path) -> float:
    return float(subprocess.check_output([*TIMER, viewer, path], stderr=subprocess.DEVNULL))


def huge_page(bin_dir: Path, scratch: Path, usual_page: Path) -> Iterator[Row]:
    session, page = scratch / "huge", scratch / "huge.html"
    period = PERIOD_US * 1000
    measure([bin_dir / "operf", "-d", session, "-g", "-e", f"cpu-clock:{period}",
             *tangle(scratch, HUGE_STACKS, period)], poll=None)
    report = measure([bin_dir / "opreport", "--session-dir", session, "--total"], poll=0.01)
    writing = measure([bin_dir / "opview", "--session-dir", session, "-o", page], poll=0.01)
    yield Row("1.2 million stacks: writing the page, beside --total: time", "s",
              [writing.cpu], [report.cpu], None)
    yield Row("1.2 million stacks: writing the page, beside --total: memory", "MB",
              [writing.peak_mb], [report.peak_mb], None)
    yield Row("1.2 million stacks: the page's size, beside 5 MB", "MB",
              [page.stat().st_size / 1e6], [5], 1)
    times = interleave(lambda: seconds_to_open("opview", page),
                       lambda: seconds_to_open("opview", usual_page))
    yield Row("1.2 million stacks: time to open, beside the page above", "s", *times, 1)


def rows(bin_dir, scratch):
    if not (bin_dir / "opview").exists():
        print("page: skipped, as opview is not built", file=sys.stderr)
        return

    def run(*argv):
        return subprocess.check_output(
            [str(word) for word in argv], cwd=scratch, stderr=subprocess.DEVNULL, text=True
        )

    program = [workload(scratch, "many"), "stacks", STACKS, SAMPLES * PERIOD_US // STACKS // ROUNDS]
    counts = []
    while sum(counts) < SAMPLES:
        run(bin_dir / "operf", "-a", "-g", "-e", f"cpu-clock:{PERIOD_US * 1000}", *program)
        folded = run(bin_dir / "opexport", "--to=folded")
        counts = [int(line.split()[-1]) for line in folded.splitlines()]
    yield Row(
        "the page's profile: samples, beside 1,000,000",
        "1000",
        [sum(counts) / 1000],
        [SAMPLES / 1000],
        1,
        at_least=True,
    )
    yield Row(
        "the page's profile: stacks, beside 50,000",
        "1000",
        [len(counts) / 1000],
        [STACKS / 1000],
        1,
        at_least=True,
    )
    run(bin_dir / "opview", "-o", "page.html")
    run(bin_dir / "opexport", "--to=speedscope", "-o", "speedscope.json")
    yield Row(
        "the page's size, beside 5 MB", "MB", [(scratch / "page.html").stat().st_size / 1e6], [5], 1
    )
    yield Row(
        "time to open the page, beside speedscope",
        "s",
        *interleave(
            lambda: seconds_to_open("opview", scratch / "page.html"),
            lambda: seconds_to_open("speedscope", scratch / "speedscope.json"),
        ),
        1,
    )
    yield from huge_page(bin_dir, scratch, scratch / "page.html")
