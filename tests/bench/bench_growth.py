"""How cost grows. Here the peer is opscope itself, on a tenth of the work."""
import functools
import platform
import subprocess
from pathlib import Path

from measure import Row, compare, interleave, measure
from programs import current_bytes, operf, real, workload

HZ = 10_000
REPORT_POLL = 0.0005

SYMBOLS_MAIN = """
extern void (*const table[])(long), (*const table_end[])(long);
int main(void) { for (void (*const *f)(long) = table; f < table_end; f++) (*f)(300000); }
"""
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
    return recording, report, current_bytes(scratch) / 1e6


def split(results):
    """The recordings, the reports and the sizes, each as a pair of lists."""
    return [[[run[i] for run in side] for side in results] for i in range(3)]


def more_samples(run, command):
    _, reports, sizes = split(interleave(lambda: run(10 * HZ // 2, command, "-l"),
                                         lambda: run(HZ // 2, command, "-l")))
    yield Row("10 times the samples of xz: disk", "MB", *sizes, 2)
    yield compare("10 times the samples of xz: report's time", "s", "cpu", reports, 2)


def more_things(run, name, large, small, view):
    recordings, reports, _ = split(interleave(lambda: run(HZ, large, view),
                                              lambda: run(HZ, small, view)))
    for who, results in (("collector", recordings), ("report", reports)):
        yield compare(f"{name}: {who}'s time", "s", "cpu", results, 12)
        yield compare(f"{name}: {who}'s memory", "MB", "peak_mb", results, 12)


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
    yield from more_samples(run, real(scratch)["xz"])
    for name, command, count, view in (
            ("processes", lambda n: [many, "processes", n, 100], 20_000, "--by=pid"),
            ("threads", lambda n: [many, "threads", n, 300], 2000, "--by=tid"),
            ("symbols", lambda n: many_symbols(scratch, n), 10_000, "-l"),
            ("stacks", lambda n: ["-g", many, "stacks", n, 100], 10_000, "--tree=top-down")):
        yield from more_things(run, f"{count:,} {name}, beside {count // 10:,}",
                               command(count), command(count // 10), view)
    yield memory_as_processes_pass(bin_dir, scratch, many)
