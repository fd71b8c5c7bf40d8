"""The programs that the collecting benchmarks profile, and the two commands that record them."""
import functools
import os
import subprocess
from pathlib import Path

from measure import ROOT

PYTHON_WORK = """
import ast, difflib, inspect, json, re, sys, textwrap
source = inspect.getsource(textwrap)
for _ in range(int(sys.argv[1])):
    tree = ast.parse(source)
    compile(tree, "work", "exec")
    json.loads(json.dumps(sorted(re.findall(r"\\w+", ast.unparse(tree)))))
    list(difflib.unified_diff(source.splitlines(), source.splitlines()[::2]))
"""
# Work for cc1: files whose static names do not clash.
C_SOURCES = ["libcollect/perfdata/header.c", "libdb/oprofile/read.c", "libdb/seal.c",
             "libutil/parse.c", "libutil/text.c"]


def cc1():
    return subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()


def workload(scratch, name):
    program = Path(scratch, name)
    if not program.exists():
        subprocess.run(["gcc", "-O2", "-g", "-pthread", ROOT / f"tests/workloads/{name}.c",
                        "-o", program], check=True)
    return program


def tangle(scratch: Path, stacks: int, period_ns: int) -> list:
    """A command whose samples have at least that many distinct stacks, 25 calls deep."""
    program = Path(scratch, "tangle")
    subprocess.run(["gcc", "-O2", "-g", "-fno-omit-frame-pointer", "-o", program,
                    ROOT / "tests/workloads/tangle.c"], check=True)
    return [program, str(1.25 * stacks * period_ns / 1e9)]


@functools.cache
def real(scratch):
    """Debian's own programs, each with a few seconds of fixed work."""
    source, data = Path(scratch, "source.i"), Path(scratch, "data")
    sources = "".join(f'#include "{name}"\n' for name in C_SOURCES)
    subprocess.run(["gcc", "-E", "-D_GNU_SOURCE", "-I", ROOT, "-", "-o", source], input=sources,
                   text=True, check=True)
    with open(cc1(), "rb") as file:
        file.seek(8 << 20)
        data.write_bytes(file.read(3 << 20))
    return {
        "cc1": [cc1(), "-quiet", "-O2", "-g", "-fpreprocessed", source,
                "-o", Path(scratch, "source.s")],
        "xz": ["xz", "-6", "-T1", "-c", data],
        "python3": ["/usr/bin/python3", "-I", "-c", PYTHON_WORK, "100"],
    }


def endless(scratch):
    """Two of those, with work that does not run out."""
    python, xz = real(scratch)["python3"], real(scratch)["xz"]
    return {"python3": [*python[:-1], 10**9], "xz": xz + xz[-1:] * 1000}


def for_seconds(seconds, command):
    """Ends a command of one process by a limit on its CPU time."""
    return ["sh", "-c", f'(ulimit -t {seconds}; exec "$@"); true', "sh", *command]


def operf(bin_dir, scratch, hz, *options):
    """Writes to scratch/session. Like perf's, its cache and its copies of binaries stay warm."""
    os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))
    return [Path(bin_dir, "operf"), "-d", Path(scratch, "session"),
            "-e", f"cpu-clock:{10**9 // hz}", *options]


def perf(scratch, command, *options):
    return ["perf", "--buildid-dir", Path(scratch, "perf-cache"), command,
            "-o" if command == "record" else "-i", Path(scratch, "perf.data"), *options]


def perf_record(scratch, hz, *options):
    """Lean perf: it compresses, and neither collects build IDs nor watches BPF programs."""
    return perf(scratch, "record", "-z", "-B", "-N", "--no-bpf-event",
                "-e", "cpu-clock", "-c", 10**9 // hz, *options)


def current_bytes(scratch):
    """The sample files of operf's last run."""
    return sum(f.stat().st_size for f in Path(scratch, "session/samples/current").iterdir())


def perf_bytes(scratch):
    return Path(scratch, "perf.data").stat().st_size


def program_cpu(usage):
    return usage.cpu_with_children - usage.cpu
