"""A large profile of real code with debug information: libpython3.11, by operf and by perf.

Debian's python3.11 holds its own copy of the interpreter, so a small program embeds the library.
"""
import subprocess
from pathlib import Path

LIBRARY = next(Path("/usr/lib").glob("*/libpython3.11.so.1.0"), None)
SAMPLES = 300_000
PERIOD_NS = 50_000

LAUNCHER = """
int Py_BytesMain(int argc, char **argv);
int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }
"""

# Varied work, so that the samples spread over many functions and stacks.
WORK = """
import ast, collections, difflib, fractions, inspect, json, pickle, re, sys, textwrap, time
source = inspect.getsource(textwrap)
lines = source.splitlines()
while time.process_time() < float(sys.argv[1]):
    tree = ast.parse(source)
    compile(tree, "work", "exec")
    words = collections.Counter(re.findall(r"\\w+", ast.unparse(tree)))
    pickle.loads(pickle.dumps(json.loads(json.dumps(sorted(words.items())))))
    list(difflib.unified_diff(lines, lines[::2]))
    sum(fractions.Fraction(1, n) for n in range(1, 300))
"""


def command(scratch, samples):
    """A command that uses enough CPU time for about that many samples."""
    launcher = Path(scratch, "embedded-python")
    if not launcher.exists():
        if not LIBRARY:
            raise FileNotFoundError("libpython3.11 is not installed")
        subprocess.run(["gcc", "-O2", "-xc", "-", "-xnone", LIBRARY, "-o", launcher],
                       input=LAUNCHER, text=True, check=True)
    return [launcher, "-I", "-c", WORK, str(samples * PERIOD_NS / 1e9)]


def run(argv):
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def record_ours(bin_dir, scratch, samples=SAMPLES, stacks=False):
    """Returns the session folder. Each kind is recorded once for a scratch folder."""
    session = Path(scratch, f"python-{samples}{'-stacks' * stacks}")
    if not session.exists():
        run([Path(bin_dir, "operf"), "-d", session, "-e", f"cpu-clock:{PERIOD_NS}",
             *["-g"] * stacks, *command(scratch, samples)])
    return session


def record_perf(scratch, samples=SAMPLES, options=()):
    """Returns the perf.data file. `options` are added to perf record's."""
    data = Path(scratch, f"python-{samples}{''.join(options)}.data")
    if not data.exists():
        run(["perf", "record", "-o", data, "-N", "--no-bpf-event", "-e", "cpu-clock",
             "-c", str(PERIOD_NS), *options, *command(scratch, samples)])
    return data
