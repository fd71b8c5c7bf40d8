"""How cost grows. Here the peer is opscope itself, on a tenth of the work."""
import functools
import platform
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import Row, Usage, compare, interleave, measure
from programs import current_bytes, endless, for_seconds, operf, workload

HZ = 10_000
REPORT_POLL = 0.0005

SYMBOLS_MAIN = """
extern void (*const table[])(long), (*const table_end[])(long);
int main(void) { for (void (*const *f)(long) = table; f < table_end; f++) (*f)(300000); }
"""
LIBRARY = "void run(void) { for (volatile long i = 0; i < 1000000; i++); }"
COUNT_DOWN = {"x86_64": "1: dec %rdi; jnz 1b; ret", "aarch64": "1: subs x0, x0, 1; b.ne 1b; ret"}


def many_symbols(scratch, count):
    """A program of that many equally hot functions, in assembly, which builds at once."""
    program, source = Path(scratch, f"symbols-{count}"), Path(scratch, "symbols.s")
    machine = platform.machine()
    source.write_text(
        "".join(f".type f{n}, %function\nf{n}: {COUNT_DOWN[machine]}\n.size f{n}, . - f{n}\n"
                for n in range(count))
        + ".data\n.globl table, table_end\ntable:\n"
        + "".join(f".quad f{n}\n" for n in range(count)) + "table_end:\n")
    subprocess.run(["gcc", "-O2", "-Wa,--noexecstack", source, "-xc", "-", "-o", program],
                   input=SYMBOLS_MAIN, text=True, check=True)
    return [program]


def record_and_report(bin_dir, scratch, hz, command, view):
    recording = measure(operf(bin_dir, scratch, hz, *command), poll=0.01)
    report = measure([bin_dir / "opreport", "--session-dir", scratch / "session", view],
                     poll=REPORT_POLL)
    return recording, report


def more_samples(bin_dir, scratch, name, command):
    """About 300,000 samples and ten times that. Sizes hardly vary, so each is recorded once.

    A longer run finds addresses that the shorter one missed, and each must be stored and named.
    """
    folders = [scratch / f"{name}-{seconds}" for seconds in (150, 15)]
    for folder, seconds in zip(folders, (150, 15)):
        measure(operf(bin_dir, folder, 20_000, *for_seconds(seconds, command)), poll=None)
    reports = [[bin_dir / "opreport", "--session-dir", folder / "session"] for folder in folders]
    addresses = [subprocess.check_output([*report, "--by=address,cpu", "--format=csv"],
                                         stderr=subprocess.DEVNULL).count(b"\n")
                 for report in reports]
    times = interleave(*(functools.partial(measure, [*report, "-l"]) for report in reports))
    title = f"150 s of {name} at 20 kHz, beside 15 s"
    found = [Row(f"{title}: disk", "MB", *([current_bytes(f) / 1e6] for f in folders), 2),
             compare(f"{title}: report's time", "s", "cpu", times, 2)]
    for row, unit in zip(found, ("bytes", "us")):
        each = ([1e6 * value / count for value in side]
                for side, count in zip((row.ours, row.peer), addresses))
        row.limit = Row("  for each distinct address", unit, *each, 1.1)
    return found


def more_things(run, name, large, small, view):
    pairs = interleave(lambda: run(HZ, large, view), lambda: run(HZ, small, view))
    for step, who in enumerate(("collector", "report")):
        results = [[usages[step] for usages in side] for side in pairs]
        yield compare(f"{name}: {who}'s time", "s", "cpu", results, 12)
        yield compare(f"{name}: {who}'s memory", "MB", "peak_mb", results, 12)


def recording_cost(bin_dir: Path, scratch: Path, command: list) -> Usage:
    """Into an empty folder, so that every binary is copied."""
    shutil.rmtree(scratch / "session", ignore_errors=True)
    return measure(operf(bin_dir, scratch, HZ, *command), cwd=scratch, poll=None)


def more_binaries_and_mappings(bin_dir: Path, scratch: Path) -> Iterator[Row]:
    libraries = workload(scratch, "libraries")
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", scratch / "library.so"],
                   input=LIBRARY, text=True, check=True)
    for name, argument, count in (("kept binaries", "library.so", 4000), ("mappings", "-", 60_000)):
        results = interleave(*(functools.partial(recording_cost, bin_dir, scratch,
                                                 [libraries, argument, n])
                               for n in (count, count // 10)))
        yield compare(f"{count:,} {name}, beside {count // 10:,}: collector's time", "s", "cpu",
                      results, 12)


def memory_as_processes_pass(bin_dir, scratch, many):
    """The collector's own memory, without its mapping of the sample file. One run."""
    script = ('for batch in 1 2 3 4 5 6 7 8 9 10; do "$0" processes 2000 100; '
              'grep RssAnon /proc/$PPID/status; done')
    output = subprocess.check_output(operf(bin_dir, scratch, HZ, "sh", "-c", script, many),
                                     stderr=subprocess.DEVNULL, text=True)
    sizes = [int(line.split()[1]) / 1024 for line in output.splitlines()]
    return Row("collector's heap after 20,000 processes, beside 6,000", "MB",
               sizes[-1:], sizes[2:3], 1.2)


def rows(bin_dir, scratch):
    run = functools.partial(record_and_report, bin_dir, scratch)
    many = workload(scratch, "many")
    with ThreadPoolExecutor() as pool:
        for found in pool.map(lambda item: more_samples(bin_dir, scratch, *item),
                              endless(scratch).items()):
            yield from found
    for name, command, count, view in (
            ("processes", lambda n: [many, "processes", n, 100], 20_000, "--by=pid"),
            ("threads", lambda n: [many, "threads", n, 300], 2000, "--by=tid"),
            ("symbols", lambda n: many_symbols(scratch, n), 10_000, "-l"),
            ("stacks", lambda n: ["-g", many, "stacks", n, 100], 10_000, "--tree=top-down")):
        yield from more_things(run, f"{count:,} {name}, beside {count // 10:,}",
                               command(count), command(count // 10), view)
    yield from more_binaries_and_mappings(bin_dir, scratch)
    yield memory_as_processes_pass(bin_dir, scratch, many)
