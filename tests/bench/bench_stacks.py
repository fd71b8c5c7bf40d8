"""Stacks of Debian's own programs, which keep no frame pointers, beside lean perf's DWARF mode.

The runs are short, so their CPU time includes each tool's start: bench_collect.py has the steady
cost. Both report with --no-inline, as perf would call addr2line for each address. A row with
no target shows what opreport's default of expanding inlined calls adds.
"""
import subprocess

from measure import Row, interleave, measure
from programs import current_bytes, operf, perf, perf_bytes, perf_record, program_cpu, real

HZ = 1000


def whole_percent(bin_dir, scratch):
    folded = subprocess.check_output(
        [bin_dir / "opexport", "--to=folded", "--session-dir", scratch / "session"],
        stderr=subprocess.DEVNULL, text=True)
    counts = [(line.startswith("[cut]"), int(line.split()[-1])) for line in folded.splitlines()]
    return 100 * sum(n for is_cut, n in counts if not is_cut) / sum(n for _, n in counts)


def cost(record, report, size, scratch):
    recording = measure(record, poll=None)
    return {"cpu": recording.cpu + measure(report, poll=None).cpu_with_children,
            "recording": recording.cpu, "disk": size(scratch) / 1e6,
            "program": program_cpu(recording)}


def program_rows(bin_dir, scratch, name, command):
    def run_ours():
        report = [bin_dir / "opreport", "-c", "--session-dir", scratch / "session"]
        figures = cost(operf(bin_dir, scratch, HZ, "-g", *command), [*report, "--no-inline"],
                       current_bytes, scratch)
        return {**figures, "whole": whole_percent(bin_dir, scratch),
                "inlined": figures["recording"] + measure(report, poll=None).cpu}

    def run_peer():
        figures = cost(perf_record(scratch, HZ, "--call-graph", "dwarf", *command),
                       perf(scratch, "report", "--stdio", "--no-children", "--no-inline"),
                       perf_bytes, scratch)
        return {**figures, "whole": 100, "inlined": figures["cpu"]}

    results = interleave(run_ours, run_peer)
    for key, title, unit, target in (
            ("whole", "whole stacks, of all", "%", 0.99),
            ("disk", "disk for stacks at 1 kHz", "MB", 0.02),
            ("cpu", "CPU time to record and report stacks", "s", 0.2),
            ("inlined", "the same, with inlined calls in ours alone", "s", None),
            ("program", "program's CPU time, beside under perf's stacks", "s", None)):
        ours, peer = ([figures[key] for figures in side] for side in results)
        yield Row(f"{title}: {name}", unit, ours, peer, target, at_least=key == "whole")


def rows(bin_dir, scratch):
    for name, command in real(scratch).items():
        yield from program_rows(bin_dir, scratch, name, command)
