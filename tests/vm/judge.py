#!/usr/bin/env python3
"""usage: judge.py CHECK [ARG...]

Judges what a step of the driver's tests left in the current folder. A FILTER is KEY=GLOB, on a
column of rows.csv.
"""
import csv
import json
import math
import re
import sys
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

ENOUGH = 50

# The share of tests/workloads/stacks.c's time under each chain, in percent.
STACKS = {
    "chain": {"translate parse_line parse_token leaf": 60, "translate emit_line other_leaf": 40},
    "callers": {"heavy_caller leaf": 70, "light_caller leaf": 30},
    "qsort": {"sort_keys compare_keys weigh_key": 75, "emit_line other_leaf": 25},
    "recursion": {"descend " * 200 + "leaf": 80, "descend " * 5 + "other_leaf": 20},
    "frames": {"wide_1 wide_2 wide_3 wide_4 leaf": 70, "wide_alone other_leaf": 30},
    "signal": {"await_alarm on_alarm leaf": 65, "raise_user on_user other_leaf": 35},
}

# The callers of each leaf of tests/workloads/paths.c, below main.
WRITING = "enter_kernel * entry_SYSCALL_64* * vfs_write * param_attr_store set_spin*"
PATHS = {"first_leaf": "first", "second_leaf": "second", "pointed_leaf": "pointed",
         "wide_leaf": "wide", "spin_with_irqs_on": WRITING, "spin_with_irqs_off": WRITING}
CUT = "[cut]"


def require(holds, claim):
    print("ok:" if holds else "NOT TRUE:", claim)
    if not holds:
        sys.exit(1)


def rows(*filters):
    wanted = [f.split("=", 1) for f in filters]
    with open("rows.csv", newline="") as table:
        return [row for row in csv.DictReader(table)
                if all(fnmatchcase(row[key], glob) for key, glob in wanted)]


def count(*filters):
    return sum(int(row["samples"]) for row in rows(*filters))


def summary():
    return json.loads(Path("summary.json").read_text())["profile"]


def folded():
    for line in Path("folded").read_text().splitlines():
        stack, samples = line.rsplit(" ", 1)
        yield [re.sub(r"_\[\w\]$", "", frame) for frame in stack.split(";")], int(samples)


def has_in_order(frames, chain):
    rest = iter(frames)
    return all(frame in rest for frame in chain)


def require_shares(counts, truth):
    """Within 4 binomial sigma and 1.5 points."""
    total = sum(counts.values())
    require(total >= 4 * ENOUGH, f"{total} samples are enough")
    for name, share in truth.items():
        got = 100 * counts[name] / total
        slack = 4 * math.sqrt(share * (100 - share) / total) + 1.5
        require(abs(got - share) <= slack, f"{name[-50:]} has {got:.1f}%: {share} +/- {slack:.1f}")


def some(*filters):
    require(count(*filters) >= ENOUGH, f"{count(*filters)} samples match {filters}")


def any_(*filters):
    require(count(*filters) > 0, f"{count(*filters)} samples match {filters}")


def none(*filters):
    require(not rows(*filters), f"nothing matches {filters}: {rows(*filters)[:5]}")


def split(source, event):
    require(summary()["source"] == source, f"the source is {source}")
    truth = {"hot_first": 60, "hot_second": 30, "hot_third": 10}
    require_shares({name: count(f"event={event}", "process=three", "image=*/three",
                                f"symbol={name}") for name in truth}, truth)


def event_has(field, value):
    event = summary()["events"][0]
    require(str(event[field]) == value, f"{field} is {value} in {event}")


def mean_period(ns):
    event = summary()["events"][0]
    require(event["weight"] == int(ns) * event["samples"], f"each sample weighs {ns} in {event}")


def throttled():
    profile = summary()
    require(profile["events"][0]["losses"].get("throttled"), "throttling was counted")
    require(any("throttled" in note for note in profile["notes"]), "the report warns of it")


def accounted():
    """`delivered` is the test PMU's count of its overflows, `taken` the driver's of all."""
    profile, totals = summary(), {}
    for event in profile["events"]:
        losses = {cause: n for cause, n in event["losses"].items() if cause != "throttled"}
        require(event["samples"] > ENOUGH and losses.get("ring_full", 0) > ENOUGH,
                f"{event['name']} stored {event['samples']} and lost {losses}")
        totals[event["name"]] = event["samples"] + sum(losses.values())
    delivered, taken = (int(Path(name).read_text()) for name in ("delivered", "taken"))
    require(totals["cycles"] == delivered, f"{totals} accounts for {delivered} NMI samples")
    require(sum(totals.values()) == taken, f"{totals} accounts for {taken} samples")
    require(len({row["cpu"] for row in rows("event=cycles")}) == 3, "every CPU had NMIs")


def attributed():
    pids = {row["pid"] for row in rows("process=known_loop")}
    theirs = [row for row in rows() if row["pid"] in pids]
    named = {row["pid"] for row in theirs
             if row["process"] == "known_loop" and row["image"].endswith("/known_loop")}
    unknown = [row for row in theirs if "[unknown]" in (row["image"], row["process"])]
    require(len(pids) == 1000, f"{len(pids)} of 1,000 are named")
    require(len(named) > 500, f"{len(named)} have samples in their own code")
    require(not unknown, f"none is unknown: {unknown[:5]}")


def agrees_with_perf():
    """By image, and by symbol wherever perf has a name in C: it spells those of C++ otherwise."""
    programs = ("cc1", "xz", "dd")
    ours, perfs = Counter(), Counter()
    for row in rows():
        image = Path(row["image"]).name
        for key in (image, ""), (image, row["symbol"]):
            ours[(row["process"], *key)] += int(row["samples"])
    for line in Path("perf.tsv").read_text().strip().splitlines():
        samples, process, image, symbol = (field.strip() for field in line.split("\t")[:4])
        image = "vmlinux" if image == "[kernel.kallsyms]" else image
        perfs[process, image, ""] += int(samples)
        if not symbol[4:].startswith(("0x", "_Z")):
            perfs[process, image, symbol[4:]] += int(samples)

    our_total, perf_total = (sum(n for key, n in side.items() if key[0] in programs and not key[2])
                             for side in (ours, perfs))
    hot = [key for key, n in perfs.items() if key[0] in programs and n > perf_total / 100]
    for key in sorted(hot):
        a, b = ours[key] / our_total, perfs[key] / perf_total
        slack = 4 * math.sqrt(b * (1 - b) * (1 / our_total + 1 / perf_total)) + b / 10
        require(a > 0 and abs(a - b) <= slack, f"{key}: {a:.1%} beside perf's {b:.1%}")
    require({key[0] for key in hot} == set(programs), "each program was compared")
    require(any(key[1] == "vmlinux" and key[2] for key in hot), "so was a kernel function")


def stacks(case):
    truth = STACKS[case]
    counts, in_leaves = Counter(), 0
    for frames, samples in folded():
        chains = [chain for chain in truth if chain.split()[-1] == frames[-1]]
        in_leaves += samples if chains else 0
        for chain in chains:
            if frames[0] != CUT and has_in_order(frames, ["main", *chain.split()]):
                counts[chain] += samples
    whole = sum(counts.values())
    require(whole >= 0.99 * in_leaves, f"{whole} of {in_leaves} stacks are whole")
    require_shares(counts, truth)


def joined(*chain):
    """Stacks that end in the last frame of the chain have all of it."""
    ending = [(frames, samples) for frames, samples in folded() if frames[-1] == chain[-1]]
    total = sum(samples for _, samples in ending)
    whole = sum(samples for frames, samples in ending
                if frames[0] != CUT and has_in_order(frames, chain))
    require(total >= ENOUGH and whole >= 0.99 * total, f"{whole} of {total} have {chain}")


def through(callee, caller):
    found = [(frames, samples) for frames, samples in folded() if callee in frames]
    total = sum(samples for _, samples in found)
    whole = sum(samples for frames, samples in found if has_in_order(frames, [caller, callee]))
    require(total and whole >= 0.8 * total, f"{whole} of {total} in {callee} come from {caller}")


def paths(percent, *leaves):
    """No stack has a false caller, and each of the leaves has its true ones that often."""
    right, total = Counter(), Counter()
    for frames, samples in folded():
        leaf = frames[-1]
        if leaf not in PATHS:
            continue
        total[leaf] += samples
        if frames != [CUT, leaf]:
            stack = " ".join(frames)
            require(fnmatchcase(stack, f"* main {PATHS[leaf]} {leaf}"), f"it ran: {stack}")
            right[leaf] += samples
    for leaf in leaves or PATHS:
        require(right[leaf] and right[leaf] >= total[leaf] * int(percent) / 100,
                f"{right[leaf]} of {total[leaf]} in {leaf} have their callers")


def cut(leaf):
    """Its kernel chain stops short, so no user frame may be joined to it."""
    found = [frames for frames, _ in folded() if frames[-1] == leaf]
    require(found and all(frames[0] == CUT and "main" not in frames for frames in found),
            f"these are cut: {found}")


def mostly_whole(percent):
    total = sum(samples for _, samples in folded())
    cuts = Counter()
    for frames, samples in folded():
        if frames[0] == CUT:
            cuts[frames[1]] += samples
    require(total >= ENOUGH and cuts.total() <= total * (100 - int(percent)) / 100,
            f"{cuts.total()} of {total} are cut: {cuts.most_common(8)}")


def matching(pattern):
    return sum(samples for frames, samples in folded() if re.search(pattern, ";".join(frames)))


def share(percent, part, whole):
    """Of the stacks that match one pattern, so many match the other."""
    total, right = matching(whole), matching(part)
    require(total >= ENOUGH and right >= total * float(percent) / 100,
            f"{right} of {total} in {whole} match {part}")


def python():
    """tests/workloads/parts.py. The driver reads the frames, so turns of 200 us leave no gaps."""
    part = "^_start;.*;<module>;main;repeat"
    require_shares({name: matching(f"{part};shares;{name}(;|$)") for name in ("light", "heavy")},
                   {"light": 25, "heavy": 75})
    share(98, f"{part};generator;produce;heavy", ";generator;.*(heavy|unconfirmed)")
    share(98, f"{part};callback;.*qsort.*;compare;heavy", ";callback;.*heavy")
    share(98, r"^\w.*;Thread.run;in_thread;repeat;heavy", ";in_thread;.*(heavy|unconfirmed)")
    share(98, f"{part};turns;with_(crc;(.*;)?crc|adler;(.*;)?adler)32", ";(crc|adler)32")
    require(not matching(";turns;.*unconfirmed"), "no turn has a gap")
    require(not matching("with_crc;.*adler32|with_adler;.*crc32"), "no turn has the other's callee")


CHECKS = {check.__name__.rstrip("_"): check for check in (
    some, any_, none, split, event_has, mean_period, throttled, accounted, attributed,
    agrees_with_perf, stacks, joined, through, paths, cut, mostly_whole, share, python)}

if __name__ == "__main__":
    CHECKS[sys.argv[1]](*sys.argv[2:])
