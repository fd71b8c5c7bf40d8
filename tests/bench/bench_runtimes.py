"""What Python's frames cost the program, beside py-spy; and whole stacks of real programs.

The program times its own work, so that neither tool's start counts. py-spy stops it for each
sample, which --native cannot do without.
"""
import statistics
import subprocess
from pathlib import Path
from typing import Iterator, Sequence

from bench_stacks import whole_percent
from measure import ROOT, RUNS, Row, interleave
from programs import PYTHON_WORK, operf

HZ = 1000
ROUNDS = 100
# Under py-spy the work takes tens of times as long, so it gets less.
SPIED_ROUNDS = 5
TIMED_WORK = f"""
import sys, time
began = time.perf_counter()
exec({PYTHON_WORK!r})
open(sys.argv[2], "w").write(str(time.perf_counter() - began))
"""


def find_py_spy() -> Path | None:
    found = subprocess.run([ROOT / "scripts/runtimes", "--where", "py-spy"], text=True,
                           stdout=subprocess.PIPE)
    return None if found.returncode else Path(found.stdout.strip(), "bin/py-spy")


def slowdown_rows(bin_dir: Path, scratch: Path, py_spy: Path) -> Iterator[Row]:
    def seconds(profiler: Sequence = (), rounds: int = ROUNDS) -> float:
        result = scratch / "seconds"
        result.unlink(missing_ok=True)
        argv = [*profiler, "/usr/bin/python3", "-I", "-c", TIMED_WORK, str(rounds), result]
        # py-spy's status is not its program's.
        subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return float(result.read_text())

    spy = [py_spy, "record", "--native", "-r", str(HZ), "-f", "raw", "-o", scratch / "spied", "--"]
    # A run varies by more than operf adds, so there are many pairs.
    ours, alone = interleave(lambda: seconds(operf(bin_dir, scratch, HZ, "-g")), seconds, 4 * RUNS)
    yield Row("Python's frames: the program, beside unprofiled", "s", ours, alone, 1.05)
    ours_added = statistics.median(a / b for a, b in zip(ours, alone)) - 1
    spied = interleave(lambda: seconds(spy, SPIED_ROUNDS), lambda: seconds((), SPIED_ROUNDS))
    yield Row("Python's frames: slowdown, beside py-spy --native's", "%", [100 * ours_added] * RUNS,
              [100 * (a / b - 1) for a, b in zip(*spied)], 0.2)


def real_programs(scratch: Path) -> dict[str, list]:
    go_root = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()
    library = "/usr/lib/python3.11"
    return {
        "tabnanny": ["/usr/bin/python3", "-m", "tabnanny",
                     *(f"{library}/{name}" for name in ("asyncio", "email", "unittest", "xml"))],
        "javac": ["javac", "-d", scratch, *(ROOT / "tests/workloads").glob("*.java")],
        "gofmt": ["gofmt", "-l", f"{go_root}/src/net/", f"{go_root}/src/runtime/"],
    }


def rows(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    py_spy = find_py_spy()
    if py_spy:
        yield from slowdown_rows(bin_dir, scratch, py_spy)
    else:
        print("Python's slowdown is skipped: scripts/runtimes gets py-spy from conda-forge")
    for name, command in real_programs(scratch).items():
        whole = []
        for _ in range(RUNS):
            subprocess.run(operf(bin_dir, scratch, HZ, "-g", *command), stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL, check=True)
            whole.append(whole_percent(bin_dir, scratch))
        yield Row(f"whole stacks, of all: {name}", "%", whole, [100] * RUNS, 0.99, at_least=True)
