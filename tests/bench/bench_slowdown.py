"""How much a profile slows the program, beside perf.

Real programs vary by several percent from run to run, more than either profiler adds, so this is
judged on a loop that times its own interruptions: see pace.c.
"""
import subprocess

from measure import RUNS, Row
from programs import operf, perf_record, workload

DEFAULT_HZ = 1000
# Both tools take the same interrupt, so "no more than perf's" is a tie but for the noise.
TIE = 1.01


def rows(bin_dir, scratch):
    def pace(profiler=(), own_timer=()):
        argv = [str(word) for word in (*profiler, workload(scratch, "pace"), *own_timer)]
        return int(subprocess.check_output(argv, stderr=subprocess.DEVNULL))

    for hz in (DEFAULT_HZ, 10_000):
        ours, alone, bare, peer = zip(*(
            (pace(operf(bin_dir, scratch, hz)), pace(), pace(own_timer=[10**9 // hz]),
             pace(perf_record(scratch, hz)))
            for _ in range(3 * RUNS)))
        limit = Row("  beside an interrupt that records nothing", "us", ours, bare, TIE)
        yield Row(f"slowdown at {hz} Hz: a loop, beside unprofiled", "us", ours, alone,
                  1.01 if hz == DEFAULT_HZ else None, limit=limit)
        yield Row(f"slowdown at {hz} Hz: a loop, beside under perf", "us", ours, peer, TIE)

    ours, alone, peer = zip(*(
        (pace(operf(bin_dir, scratch, DEFAULT_HZ, "-g")), pace(),
         pace(perf_record(scratch, DEFAULT_HZ, "--call-graph", "dwarf")))
        for _ in range(3 * RUNS)))
    yield Row("slowdown with stacks: a loop, beside unprofiled", "us", ours, alone, None)
    yield Row("slowdown with stacks: a loop, beside under perf", "us", ours, peer, TIE)
