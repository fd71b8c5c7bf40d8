#!/usr/bin/env python3
"""event_tables.py CHECK LINUX PROBE...: holds our events against the tables in Linux's sources.

PROBE runs eventprobe. The kernel's own jevents.py says what its JSON files mean.
"""
import functools
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CHECK, LINUX, PROBE = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
TABLES = LINUX / "tools/perf/pmu-events"
DATA = Path(__file__).parents[2] / "events/data"
sys.dont_write_bytecode = True
sys.path.insert(0, str(TABLES))
import jevents  # noqa: E402

HARDWARE, SOFTWARE, CACHE, RAW = 0, 1, 3, 4
ARCHITECTURES = ("x86", "arm64", "powerpc")
failures = []


def expect(holds, *words):
    if not holds:
        failures.append(" ".join(map(str, words)))


def rows(name):
    lines = (DATA / name).read_text().splitlines()
    return [line.split() for line in lines if line and line[0] != "#"]


def x86_ids():
    for vendor, family in ("GenuineIntel", 6), *(("AuthenticAMD", f) for f in (23, 25, 26)):
        for model, stepping in itertools.product(range(256), (0, 7)):
            yield f"{vendor}-{family}-{model:X}-{stepping}"


@functools.cache
def cpus(arch):
    """One CPU's ID for each folder of the architecture's mapfile."""
    lines = (TABLES / "arch" / arch / "mapfile.csv").read_text().splitlines()
    mapped = [line.split(",") for line in lines if line.endswith(",core") and line[0] != "#"]
    if arch == "arm64":
        return {row[2]: row[0] for row in reversed(mapped)}
    found = {}
    for cpu in x86_ids() if arch == "x86" else (f"0x{v:04x}0200" for v in range(256)):
        for pattern, _, folder, _ in mapped:
            if re.fullmatch(pattern.replace("[:xdigit:]", "0-9A-Fa-f") + r"(-\w)?", cpu):
                found.setdefault(folder, cpu)
                break
    assert set(found) == {row[2] for row in mapped}
    return found


def encode(arch, terms):
    values = dict(term.split("=") for term in terms.split(",") if "None" not in term)

    def number(name):
        return int(values.get(name, "0"), 0)
    if arch != "x86":
        return number("event"), 0
    event, umask = number("event"), number("umask")
    config = event & 255 | event >> 8 << 32 | (umask & 255) << 8 | umask >> 8 << 40
    for name, shift in ("edge", 18), ("any", 21), ("inv", 23), ("cmask", 24):
        config |= number(name) << shift
    return config, number("offcore_rsp") | number("ldlat") | number("frontend")


@functools.cache
def table(arch, folder):
    """The core events as {NAME: {PMU: encoding}}, and the metrics as {PMU: {name: formula}}."""
    events, metrics, standard = {}, {}, {}
    jevents._arch_std_events = {}
    for path in (TABLES / "arch" / arch).glob("*.json"):
        for entry in json.loads(path.read_text()):
            standard[entry.get("EventName", entry.get("MetricName")).lower()] = entry
    for path in (TABLES / "arch" / arch / folder).glob("*.json"):
        if "uncore" in path.name or path.name == "metricgroups.json":
            continue
        for entry in json.loads(path.read_text()):
            entry = {**standard.get(entry.pop("ArchStdEvent", "").lower(), {}), **entry}
            pmu = entry.get("Unit", "cpu")
            if "MetricName" in entry:
                metrics.setdefault(pmu, {})[entry["MetricName"].lower()] = entry["MetricExpr"]
            elif pmu.startswith("cpu") and "EventName" in entry:
                terms = jevents.JsonEvent(entry).event
                events.setdefault(entry["EventName"].upper(), {})[pmu] = encode(arch, terms)
    return events, metrics


def ask(cpu, requests, **variables):
    """For each request, its encodings as a list of (type, config, config1); none if refused."""
    requests = list(requests)
    environment = {"PATH": os.environ["PATH"], **{k: str(v) for k, v in variables.items()}}
    lines = subprocess.run([*PROBE, cpu], input="".join(r + "\n" for r in requests), check=True,
                           stdout=subprocess.PIPE, text=True, env=environment).stdout.splitlines()
    if requests == ["names"]:
        return set(lines[0].split())
    if requests == ["metrics"]:
        return dict(item.split("=", 1) for item in lines[0].split("\t") if item)
    assert len(lines) == len(requests)
    return {request: [] if line.startswith("refused") else
            [tuple(int(n, 16) for n in item.split(":")) for item in line.split()]
            for request, line in zip(requests, lines)}


def configs(encodings):
    return sorted(encoding[1:] for encoding in encodings)


# perf asks for the architectural code here, and we for the older one that the table gives.
SAME_MEANING = {("INST_RETIRED.ANY_P", 0x1c0, 0xc0), ("CPU_CLK_UNHALTED.REF", 0x13c, 0x300)}


def check_json():
    """Every core event of every CPU, read from the folder."""
    compared = 0
    for arch in ARCHITECTURES:
        for folder, cpu in cpus(arch).items():
            events = table(arch, folder)[0]
            names = [name for name in events if re.fullmatch(r"[\w.-]+", name)]
            for name, got in ask(cpu, names, OPSCOPE_EVENTS_DIR=TABLES).items():
                wanted = sorted(events[name].values())
                expect(configs(got) == wanted or
                       got and (name, got[0][1], wanted[0][0]) in SAME_MEANING,
                       folder, name, got, wanted)
                compared += 1
    return compared


LIBPFM = {
    "x86": dict(nhm="nehalemep", wsm="westmereep-sp", snb="sandybridge", snb_ep="jaketown",
                ivb="ivybridge", ivb_ep="ivytown", hsw="haswell", hsw_ep="haswellx",
                bdw="broadwell", bdw_ep="broadwellx", skl="skylake", skx="skylakex",
                clx="cascadelakex", icl="icelake", icx="icelakex", spr="sapphirerapids",
                slm="silvermont", glm="goldmont", tmt="snowridgex", knl="knightslanding",
                amd64_fam17h_zen1="amdzen1", amd64_fam17h_zen2="amdzen2",
                amd64_fam19h_zen3="amdzen3", amd64_fam19h_zen4="amdzen4"),
    "arm64": dict(arm_ac53="arm/cortex-a53", arm_ac57="arm/cortex-a57-a72",
                  arm_n1="arm/neoverse-n1", arm_n2="arm/neoverse-n2-v2",
                  arm_a64fx="fujitsu/a64fx", arm_thunderx2="cavium/thunderx2"),
    "powerpc": dict(power8="power8", power9="power9", power10="power10"),
}
# Pairs of codes for one event: the architectural one beside the model's, the fixed counter's
# beside a general one's, or an edge with and without the threshold that it implies.
TWINS = [{0xc0, 0x1c0}, {0xc0, 0x100}, {0xc4, 0x4c4}, {0xc5, 0x4c5}, {0x13c, 0x300},
         *({0x1040005 | mask, 0x40005 | mask} for mask in (0x100, 0x200, 0x300))]
# Misses by their source of data and by the architected code; instructions on two counters.
POWER10_TWINS = {(0x7c0000001c142, 0x201e4), (0x780000001c142, 0x401e6), (0x3c0000001c142, 0x401e8),
                 (0x780000001c040, 0x300fa), (0x3c0000001c040, 0x200fe), (0x7c0000001c040, 0x300fe),
                 (0x400fa, 0x500fa)}


def is_same(arch, got, wanted):
    if arch == "powerpc":
        # POWER8's files cut a code at 32 bits, which loses the events that bound a threshold. A
        # code with bits 16 to 19 clear is for any counter.
        return (wanted[0] in (got[0], got[0] & 0xffffffff, got[0] & ~0xf0000) or
                (got[0], wanted[0]) in POWER10_TWINS)
    return got == wanted or {got[0], wanted[0]} in TWINS


def check_libpfm(arch="x86"):
    """Every name that libpfm4 and the kernel share, after our corrections."""
    compared = 0
    for model, folder in LIBPFM[arch].items():
        events = table(arch, folder)[0]
        known = ask(model, ["names"], PATH="/nowhere")  # or perf would add its own
        names = [f"{model}::{name}" for name in events
                 if name.split(".")[0] in known and re.fullmatch(r"\w+(\.\w+)?", name)]
        for name, got in ask(model, names).items():
            wanted = events[name.split("::")[1]]["cpu"]
            if got:
                expect(is_same(arch, got[0][1:], wanted), name, hex(got[0][1]), hex(wanted[0]))
                compared += 1
    return compared


def source(path):
    return (LINUX / path).read_text()


def kernel_map(path, name):
    """The kernel's code for each generic hardware event, by its number."""
    order = ["CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES", "CACHE_MISSES",
             "BRANCH_INSTRUCTIONS", "BRANCH_MISSES", "BUS_CYCLES", "STALLED_CYCLES_FRONTEND",
             "STALLED_CYCLES_BACKEND", "REF_CPU_CYCLES"]
    body = re.search(name + r"\[PERF_COUNT_HW_MAX\][^{]*\{(.*?)\};", source(path), re.S)[1]
    return {order.index(key): int(code, 16)
            for key, code in re.findall(r"PERF_COUNT_HW_(\w+)\]\s*= (0x\w+)", body)}


# What the x86 tables call the events that an alias for each generic one must count.
X86_MEANINGS = {
    "cycles": ["CPU_CLK_UNHALTED.THREAD_P", "CPU_CLK_UNHALTED.CORE_P", "LS_NOT_HALTED_CYC"],
    "instructions": ["INST_RETIRED.ANY_P", "EX_RET_INSTR"],
    "branches": ["BR_INST_RETIRED.ALL_BRANCHES", "BR_INST_RETIRED.ANY", "EX_RET_BRN"],
    "branch-misses": ["BR_MISP_RETIRED.ALL_BRANCHES", "EX_RET_BRN_MISP"],
    "cache-references": ["LONGEST_LAT_CACHE.REFERENCE"],
    "cache-misses": ["LONGEST_LAT_CACHE.MISS"],
    "ref-cycles": ["CPU_CLK_UNHALTED.REF_TSC"],
}


def check_x86_aliases(generic):
    compared = 0
    aliases = {row[0]: row[2] for row in rows("aliases.txt") if row[2] in X86_MEANINGS}
    ways = [(folder, cpu, dict(OPSCOPE_EVENTS_DIR=TABLES)) for folder, cpu in cpus("x86").items()]
    ways += [(folder, cpu, {}) for folder, cpu in cpus("x86").items()]
    ways += [(folder, model, {}) for model, folder in LIBPFM["x86"].items()]
    intel = kernel_map("arch/x86/events/intel/core.c", "intel_perfmon_event_map")
    amd = kernel_map("arch/x86/events/amd/core.c", "amd_zen2_perfmon_event_map")
    for folder, cpu, variables in ways:
        events = table("x86", folder)[0]
        for alias, got in ask(cpu, aliases, **variables).items():
            wanted = [encoding for name in X86_MEANINGS[aliases[alias]]
                      for encoding in events.get(name, {}).values()]
            expect(got, cpu, "refuses", alias)
            for kind, config, _ in got if wanted else []:
                if kind == HARDWARE:
                    expect((kind, config & 255) == generic[aliases[alias]], cpu, alias)
                    config = (amd if "amd" in folder else intel)[config & 255]
                expect(any(is_same("x86", (config, 0), one) for one in wanted),
                       cpu, alias, hex(config), wanted)
                compared += 1
    return compared


def check_aliases():
    """Each alias counts what the tables mean by its name: from a folder, libpfm4 or neither."""
    generic = {row[0]: (int(row[1]), int(row[2], 16)) for row in rows("generic.txt")}
    compared = check_x86_aliases(generic)
    arm = source("drivers/perf/arm_pmuv3.c")
    power = "".join(source(f"arch/powerpc/perf/power{n}-pmu.c") for n in (8, 9, 10))
    # The generic events that the drivers count with each of the vendor's.
    hardware = {"cycles": "CPU_CYCLES", "branches": "BRANCH_INSTRUCTIONS"}
    caches = {"L1-dcache": "L1D", "L1-icache": "L1I", "dTLB": "DTLB", "iTLB": "ITLB"}
    for alias, family, target in rows("aliases.txt"):
        if family == "arm" and generic[target][0] == HARDWARE:
            key = hardware.get(target, target.upper().replace("-", "_"))
            expect(re.search(rf"HW_{key}(\]\s*=|\) \{{\s*if \(test_bit\()\s*"
                             rf"ARMV8_PMUV3_PERFCTR_{alias}\b", arm), alias, target)
        elif family == "arm":
            cache, result = target.split("-load")
            expect(re.search(rf"C\({caches[cache]}\)\]\[C\(OP_READ\)\]\[C\(RESULT_"
                             rf"{'ACCESS' if result == 's' else 'MISS'}\)\]\s*= "
                             rf"ARMV8_PMUV3_PERFCTR_{alias},", arm), alias, target)
        elif family == "power":  # RUN leaves out only the idle loop.
            name = {"cycles": "cpu-cycles", "branches": "branch-instructions"}.get(target, target)
            expect(re.search(rf"_ATTR\({name},\s*{alias.replace('RUN_', '')}\)", power), alias)
        compared += family in ("arm", "power")
    return compared


def check_order():
    """With the entries of every file reversed, a name with no mask means the same."""
    compared = 0
    for folder, cpu in cpus("x86").items():
        names = {name.split(".")[0] for name in table("x86", folder)[0] if ":" not in name}
        with tempfile.TemporaryDirectory() as reversed_files:
            for path in (TABLES / "arch/x86" / folder).glob("*.json"):
                if "uncore" not in path.name and "metric" not in path.name:
                    entries = json.loads(path.read_text())
                    Path(reversed_files, path.name).write_text(json.dumps(entries[::-1]))
            backwards = ask(cpu, names, OPSCOPE_EVENTS_DIR=reversed_files)
        for name, got in ask(cpu, names, OPSCOPE_EVENTS_DIR=TABLES).items():
            expect(got == backwards[name], folder, name, got, backwards[name])
            compared += 1
    return compared


def pipeline(cpu, width, with_corrections):
    """What each event would count in 1000 cycles of a core with an idle sibling."""
    slots = 1000 * width
    retiring, frontend, backend = 0.4 * slots, 0.22 * slots, 0.27 * slots
    wasted = slots - retiring - frontend - backend
    erratum = 1000 if re.fullmatch("0x0*410fd49[012]", cpu) else 0
    counts = {
        1000: "CYCLES CPU_CYCLES CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.CORE LS_NOT_HALTED_CYC",
        1300: "INSTRUCTIONS INST_RETIRED.ANY INST_RETIRED EX_RET_INSTR",
        slots + 1e-9: "TOPDOWN.SLOTS TOPDOWN.SLOTS_P",
        retiring: "TOPDOWN-RETIRING UOPS_RETIRED.SLOTS UOPS_RETIRED.RETIRE_SLOTS EX_RET_OPS "
                  "TOPDOWN_RETIRING.ALL TOPDOWN_RETIRING.ALL_P OP_RETIRED",
        frontend: "TOPDOWN-FE-BOUND IDQ_UOPS_NOT_DELIVERED.CORE TOPDOWN_FE_BOUND.ALL "
                  "TOPDOWN_FE_BOUND.ALL_P DE_NO_DISPATCH_PER_SLOT.NO_OPS_FROM_FRONTEND",
        backend: "TOPDOWN-BE-BOUND TOPDOWN.BACKEND_BOUND_SLOTS TOPDOWN_BE_BOUND.ALL "
                 "TOPDOWN_BE_BOUND.ALL_P DE_NO_DISPATCH_PER_SLOT.BACKEND_STALLS STALL_SLOT_BACKEND",
        wasted: "TOPDOWN-BAD-SPEC TOPDOWN_BAD_SPECULATION.ALL TOPDOWN_BAD_SPECULATION.ALL_P",
        retiring + wasted: "DE_SRC_OP_DISP.ALL OP_SPEC",
        retiring + wasted - 4 * 11: "UOPS_ISSUED.ANY",
        11: "INT_MISC.RECOVERY_CYCLES",
        frontend + erratum + 1e-9: "STALL_SLOT_FRONTEND",
        frontend + backend + erratum: "STALL_SLOT",
        7: "BR_MIS_PRED BRANCH-MISSES",
        13 * with_corrections: "INT_MISC.UOP_DROPPING",
        3 * with_corrections + 1e-9: "INT_MISC.CLEARS_COUNT",
    }
    return {name: count for count, names in counts.items() for name in names.split()}


NAME = re.compile(r"(?<![\w.])(?!max\(|if |else )[A-Za-z_](?:[\w.]|-(?=[A-Za-z]))*")


def evaluate(formula, value_of):
    return eval(NAME.sub(lambda name: f"value_of({name[0]!r})", formula), {"value_of": value_of})


def kernel_value(name, formulas, counts, cpu, width):
    def value_of(word):
        if word == "d_ratio":
            return lambda a, b: a / b
        if word == "strcmp_cpuid_str":  # This core, at that revision or a later one.
            return lambda midr: int(int(cpu, 16) >> 4 == midr >> 4 and int(cpu, 16) >= midr)
        if word.upper() in counts:
            return counts[word.upper()]
        formula = re.sub(r"cpu\w*@|@|\\", "", formulas[word.lower()])
        formula = re.sub("#SMT_on", "0", formula.replace("#slots", str(width)), flags=re.I)
        return evaluate(formula.replace("#core_wide", "1"), value_of)
    return value_of(name)


def sysfs_events(folder, pmu):
    """The top-down events that Intel's driver shows for this PMU."""
    driver = source("arch/x86/events/intel/core.c")
    suffixes = {"alderlaken": ["_tnt"], "sierraforest": ["_cmt", "_tnt"],
                "grandridge": ["_cmt", "_tnt"]}.get(folder, [""] if pmu == "cpu" else ["_adl"])
    events = {}
    for suffix, kind in itertools.product(suffixes, ("retiring", "bad_spec", "fe_bound",
                                                     "be_bound")):
        row = re.search(rf'\(([\w-]+),\s*td_{kind}{suffix},\s*"(.*?)"', driver)
        if row:
            events.setdefault(row[1], row[2].split(";")[-1 if pmu == "cpu_core" else 0])
    return events


THEIR_NAMES = {"topdown-retiring": "retiring", "topdown-frontend": "frontend_bound",
               "topdown-backend": "backend_bound", "topdown-speculation": "bad_speculation"}


def compare_metrics(arch, folder, cpu, pmu, way, **variables):
    """Counts are looked up by encoding, so an event that is encoded wrongly has none."""
    events, formulas = table(arch, folder)[0], table(arch, folder)[1][pmu]
    prefix = "tma_" if "tma_retiring" in formulas else ""
    ours = ask(way, ["metrics"], **variables)
    generic = {row[0] for row in rows("generic.txt")}
    encodings = ask(way, {name for formula in ours.values() for name in NAME.findall(formula)}
                    - generic, **variables)
    known = {name: pmus[pmu] for name, pmus in events.items() if pmu in pmus}
    if "SYSFS_PATH" in variables:
        known |= {name.upper(): encode(arch, terms)
                  for name, terms in sysfs_events(folder, pmu).items()}
    for name, got in encodings.items():
        expect(got[0][1:] in known.values(), folder, name, "is no event of the table", got)
    shared = [name for name in THEIR_NAMES if prefix + THEIR_NAMES[name] in formulas]
    expect(set(shared) <= set(ours), folder, way, "lacks top-down")

    def differences(width):
        # Only the hardware's own sorting is corrected, and not on a hybrid CPU.
        corrected = "SYSFS_PATH" in variables and pmu == "cpu"
        counts = pipeline(cpu, width, corrected)
        by_encoding = {known[name]: counts[name] for name in counts if name in known}

        def our_count(name):
            return counts[name.upper()] if name in generic else by_encoding[encodings[name][0][1:]]
        for name in shared:
            theirs = kernel_value(prefix + THEIR_NAMES[name], formulas, counts, cpu, width)
            yield abs(evaluate(ours[name], our_count) - theirs * (1 if arch == "arm64" else 100))
    if set(shared) <= set(ours):
        expect(any(max(differences(width)) < 1e-6 for width in range(4, 9)), folder, pmu, way, ours)
    return len(shared)


def compare_with_sysfs(folder, cpu, pmu):
    with tempfile.TemporaryDirectory() as sysfs:
        files = {f"format/{row[0]}": row[2] for row in rows("formats.txt") if row[1] == "x86"}
        files |= {f"events/{name}": terms for name, terms in sysfs_events(folder, pmu).items()}
        files |= {"type": "4", "cpus": "0"}
        for name, text in files.items():
            path = Path(sysfs, "bus/event_source/devices", pmu, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
        return compare_metrics("x86", folder, cpu, pmu, "", SYSFS_PATH=sysfs, PERF_CPUID=cpu,
                               OPSCOPE_EVENTS_DIR=TABLES, LIBPFM_FORCE_PMU="ix86arch")


def check_metrics():
    """On each CPU for which the kernel has top-down, ours gives the same shares."""
    compared = 0
    models = {folder: model for model, folder in LIBPFM["x86"].items()}
    for arch in "x86", "arm64":
        later_cores = [("arm/neoverse-n2-v2", f"0x00000000410fd4{end}") for end in ("93", "f0")]
        for folder, cpu in [*cpus(arch).items(), *(later_cores if arch == "arm64" else [])]:
            for pmu, formulas in table(arch, folder)[1].items():
                retiring = formulas.get("tma_retiring", formulas.get("retiring", "")).upper()
                is_sorted = "TOPDOWN" in retiring
                if not retiring or arch == "arm64" and "OP_RETIRED" not in table(arch, folder)[0]:
                    continue
                if is_sorted:
                    compared += compare_with_sysfs(folder, cpu, pmu)
                if pmu == "cpu" and "TOPDOWN_" not in retiring:
                    compared += compare_metrics(arch, folder, cpu, pmu, cpu,
                                                OPSCOPE_EVENTS_DIR=TABLES)
                if folder in models:
                    compared += compare_metrics(arch, folder, cpu, pmu, models[folder])
    return compared


check, *arguments = CHECK.split(":")
count = globals()["check_" + check](*arguments)
print(*failures, f"{count} compared, {len(failures)} differ", sep="\n")
sys.exit(1 if failures or count < 100 else 0)
