"""Merging the parts of 1,024 ranks, each a real recording of python3, beside 128 of them."""
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from measure import RUNS, Row, compare, interleave, measure
from programs import real

RANKS = 1024
FEW = RANKS // 8


def rows(bin_dir, scratch):
    program = [*real(scratch)["python3"][:-1], "1"]

    def record(rank):
        job = {
            "OPSCOPE_JOB": "all",
            "PMI_RANK": str(rank),
            "PMI_SIZE": str(RANKS),
            "XDG_CACHE_HOME": str(scratch / "cache"),
        }
        subprocess.run(
            [bin_dir / "operf", "-d", scratch, "-e", "cpu-clock:100000", *program],
            env={**os.environ, **job},
            check=True,
            stderr=subprocess.DEVNULL,
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(record, range(RANKS)))
    (scratch / "samples/few").mkdir()
    for part in sorted((scratch / "samples/current").iterdir())[:FEW]:
        os.link(part, scratch / "samples/few" / part.name)
    for view in ("-l", "--balance=rank"):
        report = [bin_dir / "opreport", "--session-dir", scratch, view]
        results = interleave(lambda: measure(report), lambda: measure([*report, "session:few"]))
        yield compare(
            f"{view} of 1,024 ranks, beside 128: time", "s", "cpu", results, 1.2 * RANKS / FEW
        )
        yield Row(
            f"{view} of 1,024 ranks: memory, beside 256 MB",
            "MB",
            [run.peak_mb for run in results[0]],
            [256] * RUNS,
            1,
        )
