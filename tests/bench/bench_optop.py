"""optop, live on a terminal, beside `perf top --stdio` on the same busy process.

Both sample at 1 kHz and refresh each second. The target is for optop's own process. As perf top is
its own recorder, the other rows add the operf that optop runs. The start is the first seconds.
"""
import os
import pty
import subprocess
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Row, cpu_clock, interleave, peak_kb, start
from programs import endless, tangle

WARM_UP = 3
MEASURED = 8
GROWTH_FROM, GROWTH_UNTIL = 20, 60
MEASURES = (
    ("own steady cost", "ms/s", 0.3),
    ("steady cost, with the recorder", "ms/s", None),
    ("start, with the recorder", "ms", None),
    ("peak memory, with the recorder", "MB", None),
)


def discard(terminal):
    try:
        while os.read(terminal, 65536):
            pass
    except OSError:
        pass


def cpu_ms(pid):
    return 1000 * time.clock_gettime(cpu_clock(pid))


@contextmanager
def on_terminal(command: list, program: list, scratch: Path) -> Iterator[list[int]]:
    """After the warm-up, gives the tool's process and then its children."""
    busy = start(program)
    terminal, side = pty.openpty()
    termios.tcsetwinsize(side, (24, 80))
    time.sleep(0.5)
    environment = {**os.environ, "TERM": "xterm", "XDG_CACHE_HOME": str(Path(scratch, "cache"))}
    tool = subprocess.Popen([*map(str, command), f"--pid={busy.pid}"], stdin=side, stdout=side,
                            stderr=side, env=environment)
    os.close(side)
    reader = threading.Thread(target=discard, args=(terminal,))
    reader.start()
    try:
        time.sleep(WARM_UP)
        children = Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text().split()
        yield [tool.pid, *map(int, children)]
        if tool.poll() is not None:
            raise subprocess.CalledProcessError(tool.returncode, tool.args)
    finally:
        busy.kill()
        busy.wait()
        tool.terminate()
        tool.wait()
        reader.join()
        os.close(terminal)


def watch(command, program, scratch):
    """A value for each of MEASURES."""
    with on_terminal(command, program, scratch) as pids:
        first = [cpu_ms(pid) for pid in pids]
        time.sleep(MEASURED)
        steady = [(cpu_ms(pid) - before) / MEASURED for pid, before in zip(pids, first)]
        return steady[0], sum(steady), sum(first), sum(map(peak_kb, pids)) / 1024


def growth(optop: list, scratch: Path) -> Row:
    """One run, of a program whose every sample has a new stack."""
    with on_terminal([*optop, "-g"], tangle(scratch, 10**6, 10**6), scratch) as pids:
        time.sleep(GROWTH_FROM - WARM_UP)
        early = sum(map(peak_kb, pids)) / 1024
        time.sleep(GROWTH_UNTIL - GROWTH_FROM)
        late = sum(map(peak_kb, pids)) / 1024
    return Row(f"optop, new stacks: memory at {GROWTH_UNTIL} s, beside {GROWTH_FROM} s", "MB",
               [late], [early], 1.25)


def rows(bin_dir, scratch):
    program = endless(scratch)["python3"]
    optop = [bin_dir / "optop", "-e", "cpu-clock:1000000"]
    perf = ["perf", "--buildid-dir", Path(scratch, "perf-cache"), "top", "--stdio",
            "--no-bpf-event", "-e", "cpu-clock", "-c", 1000000, "-d", 1]
    for name, ours, peer in (("flat", [], []), ("stacks", ["-g"], ["--call-graph", "dwarf"])):
        results = interleave(lambda: watch(optop + ours, program, scratch),
                             lambda: watch(perf + peer, program, scratch))
        for index, (measure, unit, target) in enumerate(MEASURES):
            sides = ([run[index] for run in side] for side in results)
            yield Row(f"optop, {name}: {measure}", unit, *sides, target)
    yield growth(optop, scratch)
