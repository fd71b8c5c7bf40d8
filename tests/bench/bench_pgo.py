"""What Lua gains from the exports for compilers, beside a plain build and instrumented PGO.

Profiles are of one input and times of another. The builds are timed all at once on one CPU, by
their CPU time, so that the machine's drift is the same for each.
"""
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import ROOT, RUNS, Row, finish, start
from programs import operf

BOLT = "llvm-bolt-19"
SCRIPT = ROOT / "tests/workloads/mixed.lua"
TRAINING, TIMED = [SCRIPT, 1, 150], [SCRIPT, 7, 20]
HZ = 10_000
# BOLT cannot follow the interpreter's computed goto in position-independent code.
COMPILE = ["clang", "-O2", "-g", "-fdebug-info-for-profiling", "-funique-internal-linkage-names",
           "-ffunction-sections", "-fno-pie", "-DLUA_USE_POSIX"]
LINK = ["clang", "-fuse-ld=lld", "-no-pie", "-Wl,--emit-relocs"]
BOLT_OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions"]


def run(*argv, cwd=None):
    finish(start(argv, cwd))


def link(folder, name, *flags):
    run(*LINK, *flags, *sorted(folder.glob("*.o")), "-lm", "-o", folder / name)
    return folder / name


def build(sources, folder, *flags):
    folder.mkdir()
    run(*COMPILE, *flags, "-c", *sources, cwd=folder)
    return link(folder, "lua", *flags)


def instrumented(sources, scratch):
    raw, merged = scratch / "counts", scratch / "counts.profdata"
    run(build(sources, scratch / "counting", f"-fprofile-generate={raw}"), *TRAINING)
    run("llvm-profdata", "merge", raw, "-o", merged)
    return build(sources, scratch / "instrumented", f"-fprofile-use={merged}")


def sampled(bin_dir, sources, scratch, plain):
    """The builds that come from one recording of the plain one, by name."""
    run(*operf(bin_dir, scratch, HZ), plain, *TRAINING)
    for name in ("autofdo", "bolt", "symbol-order"):
        run(bin_dir / "opexport", "--session-dir", scratch / "session", f"--to={name}",
            "-o", scratch / name)
    use = f"-fprofile-sample-use={scratch / 'autofdo'}"
    bolted = scratch / "bolted"
    run(BOLT, plain, "-o", bolted, f"-data={scratch / 'bolt'}", *BOLT_OPTIONS)
    return {
        "autofdo": build(sources, scratch / "sampled", use),
        "bolt": bolted,
        "symbol-order": link(plain.parent, "ordered",
                             f"-Wl,--symbol-ordering-file={scratch / 'symbol-order'}"),
    }


def time_together(programs):
    """The CPU time of each, by name. All must print the same."""
    cpu = max(os.sched_getaffinity(0))
    children = {name: start(["taskset", "-c", cpu, program, *TIMED], stdout=subprocess.PIPE)
                for name, program in programs.items()}
    times = {name: finish(child) for name, child in children.items()}
    answers = {name: child.stdout.read() for name, child in children.items()}
    if len(set(answers.values())) != 1:
        raise RuntimeError(f"the builds of Lua disagree: {answers}")
    return times


def rows(bin_dir, scratch):
    for tool in ("clang", "ld.lld", "llvm-profdata", BOLT):
        if not shutil.which(tool):
            print(f"pgo: skipped, as {tool} is not installed", file=sys.stderr)
            return
    folder = subprocess.check_output([ROOT / "tests/bench/lua-source"], text=True).strip()
    sources = sorted(path for path in Path(folder).glob("*.c") if path.name != "luac.c")
    plain = build(sources, scratch / "plain")
    ours = sampled(bin_dir, sources, scratch, plain)
    programs = {"plain": plain, "again": plain, "instrumented": instrumented(sources, scratch)}
    rounds = [time_together(programs | ours) for _ in range(RUNS)]

    def row(title, name, peer):
        return Row(f"Lua: {title}", "s", [times[name] for times in rounds],
                   [times[peer] for times in rounds], None)

    yield row("-O2, beside itself", "again", "plain")
    yield row("instrumented PGO, beside -O2", "instrumented", "plain")
    for name in ours:
        yield row(f"{name}, beside -O2", name, "plain")
        yield row(f"{name}, beside instrumented PGO", name, "instrumented")
