"""--off-cpu on two threads that pass a byte to and fro on one CPU, beside perf's tracepoint.

The cost is all the CPU time that the profiler adds: its own, and the kernel's on the program's
account. Both tools need root and tracefs, which is mounted only in a namespace of their own.
"""
import os
import sys

from measure import RUNS, Row, measure
from programs import operf, perf, workload

ROUND_TRIPS = 100_000
WITH_TRACEFS = [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mountpoint -q "$0" || mount -t tracefs none "$0"; exec "$@"',
    "/sys/kernel/tracing",
]


def rows(bin_dir, scratch):
    if os.geteuid():
        print("waits: skipped, as it needs root", file=sys.stderr)
        return
    program = ["taskset", "-c", "0", workload(scratch, "waits"), "ping", ROUND_TRIPS]
    tools = (
        [],
        operf(bin_dir, scratch, 1000, "--off-cpu"),
        perf(scratch, "record", "-B", "-N", "--no-bpf-event", "-e", "sched:sched_switch", "-g"),
    )
    alone, ours, peer = zip(
        *(
            [measure([*WITH_TRACEFS, *tool, *program], poll=None) for tool in tools]
            for _ in range(RUNS)
        )
    )
    yield Row(
        "switches a second, unprofiled, beside 100,000",
        "1000/s",
        [2 * ROUND_TRIPS / run.wall / 1000 for run in alone],
        [100] * RUNS,
        None,
    )
    added = (
        [run.cpu_with_children - base.cpu_with_children for run, base in zip(side, alone)]
        for side in (ours, peer)
    )
    yield Row("CPU time that --off-cpu adds", "s", *added, 1)
