"""opview's page of a real profile with a million samples, beside speedscope's of the same.

Each opens from a file in a fresh Chromium, and is timed until its flame graph is drawn.
"""
import subprocess
import sys

from measure import ROOT, Row, interleave
from programs import workload

STACKS = 50_000
SAMPLES = 1_000_000
PERIOD_US = 50
ROUNDS = 4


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
    timer = ["node", ROOT / "tests/page/opening.mjs"]
    yield Row(
        "time to open the page, beside speedscope",
        "s",
        *interleave(
            lambda: float(run(*timer, "opview", scratch / "page.html")),
            lambda: float(run(*timer, "speedscope", scratch / "speedscope.json")),
        ),
        1,
    )
