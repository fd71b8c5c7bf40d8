"""What a flat profile costs beside perf record: CPU time, memory, start-up, disk and slowdown.

Real programs vary by several percent from run to run, more than either profiler adds, so the
targets for slowdown are judged on a loop that times its own interruptions: see pace.c.
"""
import subprocess
from concurrent.futures import ThreadPoolExecutor

from measure import RUNS, Row, compare, interleave, measure
from programs import (current_bytes, endless, for_seconds, operf, perf_bytes, perf_record,
                      program_cpu, real, workload)

DEFAULT_HZ = 1000
# Both tools take the same interrupt, so "no more than perf's" is a tie but for the noise.
TIE = 1.01
LONG_RUN_SECONDS = 30


def start_up(bin_dir, scratch):
    ours = operf(bin_dir, scratch, DEFAULT_HZ, "true")
    peer = perf_record(scratch, DEFAULT_HZ, "-B", "-N", "--no-bpf-event", "true")
    results = interleave(lambda: measure(ours, poll=None), lambda: measure(peer, poll=None))
    return compare("wall time to profile true", "s", "wall", results, 0.2)


def costs(bin_dir, scratch, name, command, has_fixed_work):
    results = interleave(lambda: measure(operf(bin_dir, scratch, DEFAULT_HZ, *command)),
                         lambda: measure(perf_record(scratch, DEFAULT_HZ, *command)))
    yield compare(f"collector's CPU time: {name}", "s", "cpu", results, 0.2)
    yield compare(f"collector's peak memory: {name}", "MB", "peak_mb", results, 0.25)
    if has_fixed_work:
        ours, peer = ([program_cpu(usage) for usage in side] for side in results)
        yield Row(f"program's CPU time, beside under perf: {name}", "s", ours, peer, None)


def slowdown(bin_dir, scratch):
    def pace(profiler=(), own_timer=()):
        argv = [str(word) for word in (*profiler, workload(scratch, "pace"), *own_timer)]
        return int(subprocess.check_output(argv, stderr=subprocess.DEVNULL))

    for hz in (DEFAULT_HZ, 10_000):
        ours, alone, bare, peer = zip(*(
            (pace(operf(bin_dir, scratch, hz)), pace(), pace(own_timer=[10**9 // hz]),
             pace(perf_record(scratch, hz, "-B", "-N", "--no-bpf-event")))
            for _ in range(3 * RUNS)))
        limit = Row("  beside an interrupt that records nothing", "us", ours, bare, TIE)
        yield Row(f"slowdown at {hz} Hz: a loop, beside unprofiled", "us", ours, alone,
                  1.01 if hz == DEFAULT_HZ else None, limit=limit)
        yield Row(f"slowdown at {hz} Hz: a loop, beside under perf", "us", ours, peer, TIE)


def disk(bin_dir, scratch, name, command):
    """Sizes hardly vary, so this is one run, which both tools watch."""
    folder = scratch / f"disk-{name}"
    folder.mkdir()
    measure(perf_record(folder, 10_000, "-B", "-N", "--no-bpf-event",
                        *operf(bin_dir, folder, 10_000, *for_seconds(LONG_RUN_SECONDS, command))),
            poll=None)
    return Row(f"sample files, {LONG_RUN_SECONDS} s at 10 kHz: {name}", "MB",
               [current_bytes(folder) / 1e6], [perf_bytes(folder) / 1e6], 0.05)


def rows(bin_dir, scratch):
    yield start_up(bin_dir, scratch)
    metered = {"three functions": [workload(scratch, "three"), 50, 20, 13],
               "500 threads": [workload(scratch, "many"), "threads", 500, 2000]}
    for name, command in {**metered, **real(scratch)}.items():
        yield from costs(bin_dir, scratch, name, command, name not in metered)
    yield from slowdown(bin_dir, scratch)
    with ThreadPoolExecutor() as pool:
        yield from pool.map(lambda item: disk(bin_dir, scratch, *item), endless(scratch).items())
