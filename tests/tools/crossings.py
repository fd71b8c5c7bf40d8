#!/usr/bin/env python3
"""crossings.py MKSESSION CHECK SEED: holds the post-processors against model.py.

It generates a session, and under every filter runs one of the checks in CHECKS.
"""
import csv
import io
import json
import math
import os
import pathlib
import random
import re
import subprocess
import sys
import xml.etree.ElementTree

import model

MKSESSION, CHECK, SEED = sys.argv[1:]
HERE = pathlib.Path.cwd()


def through(title):
    return lambda s: any(function.title == title for function in s.stack)


FILTERS = [
    ([], lambda s: True),
    (["--where=command=*part1*"], lambda s: s.value("rank") == 1),
    (["--where", "cgroup!=/job/1", "--where", "cpu=[01]"],
     lambda s: s.value("cgroup") != "/job/1" and s.value("cpu") < 2),
    (["--where=region=solve"], lambda s: s.value("region") == "solve"),
    (["--where=symbol!=step (a.c)"], lambda s: s.value("symbol") != "step (a.c)"),
    (["--where=image=app"], lambda s: s.value("image").endswith("/app")),
    (["--where=wait!=sleep", "--where=waiter!=main"],
     lambda s: s.value("wait") != "sleep" and s.value("waiter") != "main"),
    (["--focus=step (b.c)"], through("step (b.c)")),
    (["--ignore=parse", "rank:0-1"], lambda s: not through("parse")(s) and s.value("rank") < 2),
    (["--since=+0.2", "--until=+0.5"], lambda s: 0.2 <= s.value("time") < 0.5),
    (["tid:100-110", "--where=time!=0.1"], lambda s: s.value("tid") <= 110
     and s.value("time") != 0.1),
]
KEYS = ["symbol", "image,symbol", "command,region", "rank,host,tid", "cgroup,cpu", "time,process",
        "wait,waiter"]
TABLES = [[f"--by={keys}"] for keys in KEYS] + [
    ["--total"], ["--tree=top-down", "-t", "0"], ["--tree=bottom-up", "-t", "0"], ["--waits"],
    ["--waits", "--by=thread,waiter"], ["--waits", "--by=time"], ["--wakers"], ["--balance=rank"],
    ["--balance=cpu", "--by=symbol"], ["--metrics=m={page-faults}/{cpu-clock}"],
]


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


def rows(*words):
    return json.loads(run("opreport", "--format=json", *words))["rows"]


def same(got, expected, what):
    assert got == expected, f"{what}:\n  got {got}\n  expected {expected}"


def in_any_order(items):
    return sorted(json.dumps(item, sort_keys=True) for item in items)


def counts_by(table, key_of):
    keys = [key_of(row) for row in table]
    same(len(set(keys)), len(keys), "distinct rows")
    return {key: (row["samples"], row["weight"]) for key, row in zip(keys, table)}


def with_paths(tree):
    path = []
    for row in tree:
        path[row["depth"]:] = [(row["image"], row["symbol"])]
        yield dict(row, path=tuple(path))


def check_sums(words, samples):
    def stack(sample):
        return [(function.image, function.title) for function in sample.stack]

    def holds(view, key_of, keys_of, table=None):
        got = counts_by(table or rows(*view, *words), lambda r: (r["event"], key_of(r)))
        due = model.counts(samples, lambda s: [(s.value("event"), key) for key in keys_of(s)])
        same(got, due, view + words)

    for keys in (text.split(",") for text in KEYS):
        holds(["--by=" + ",".join(keys)], lambda r: tuple(r[key] for key in keys),
              lambda s: [tuple(s.value(key) for key in keys)])
    holds(["--total"], lambda r: (r["image"], r["symbol"]), stack)
    holds(["-c"], lambda r: ((r["caller_image"], r["caller_symbol"]), (r["image"], r["symbol"])),
          lambda s: zip(stack(s), stack(s)[1:]))
    for name, step in ("top-down", 1), ("bottom-up", -1):
        view = [f"--tree={name}", "-t", "0"]
        holds(view, lambda r: r["path"],
              lambda s: [tuple(stack(s)[::step][:n + 1]) for n in range(len(s.stack))],
              list(with_paths(rows(*view, *words))))


def heaviest(samples, name_of):
    groups = model.counts(samples, lambda s: [name_of(s)])
    name = max(groups, key=lambda key: groups[key][1], default=None)
    return None if name == "[unknown]" else name


def check_waits(words, samples):
    timed = [s for s in samples if s.value("event") != "page-faults"]
    groups = model.sums(timed, lambda s: [(s.value("wait"), s.value("process"))])
    table = rows("--waits", "--by=wait,process", *words)
    same(len(table), len(groups), words)
    for row in table:
        group = groups[row["wait"], row["process"]]
        waits = [s for s in group if s.waits]
        assert math.isclose(row["seconds"] * 1e9, sum(s.weight for s in group)), (words, row)
        same(row["waits"] or 0, sum(s.waits for s in waits), words)
        same(round((row["longest_ms"] or 0) * 1e6), max(s.longest for s in group), words)
        same(row["waiter"], heaviest(waits, model.Sample.waiter), words)
        same(row["waker"], heaviest([s for s in waits if s.waker], lambda s: s.waker.title), words)
    woken = model.sums([s for s in samples if s.waker], lambda s: [s.waker.title])
    same({row["waker"]: row["waits"] for row in rows("--wakers", *words)},
         {title: sum(s.waits for s in group) for title, group in woken.items()}, words)


def check_balance(words, samples):
    faults = [s for s in samples if s.value("event") == "page-faults"]
    ranks = {s.value("rank") for s in faults}
    weights = model.counts(faults, lambda s: [(s.value("symbol"), s.value("rank"))])
    table = rows("--balance=rank", "--by=symbol", "event:page-faults", *words)
    same({row["symbol"] for row in table}, {symbol for symbol, _ in weights}, words)
    for row in table:
        each = [weights.get((row["symbol"], rank), (0, 0))[1] for rank in ranks]
        for name, due in ("min", min(each)), ("mean", sum(each) / len(each)), ("max", max(each)):
            assert math.isclose(row[name], due), (words, row, each)


def check_model(words, samples):
    check_sums(words, samples)
    check_waits(words, samples)
    check_balance(words, samples)


def check_recording(words, samples):
    """A filter equals recording only what passes it, and a comparison of the two finds nothing."""
    session = f"session:only{len(os.listdir('oprofile_data/samples'))}"
    model.record(MKSESSION, "oprofile_data/samples/" + session[len("session:"):], samples)
    for view in TABLES:
        alone = rows(*view, session)
        same(in_any_order(rows(*view, *words)), in_any_order(alone), view + words)
        compared = rows(*view, *words, "{", session, "}", "{", "session:current", "}")
        same([(r["impact"], r["significant"]) for r in compared], [(0, False)] * len(alone), view)
    for layout in [], ["-l"], ["-c"], ["-d"]:
        same(sorted(run("opreport", "-n", *layout, *words).splitlines()),
             sorted(run("opreport", "-n", *layout, session).splitlines()), layout + words)
    if all(word.startswith("--where=") for word in words):
        run("oparchive", "--pack=pack", *words)
        run("opimport", "-d", session, "pack")
        for view in ["--by=tid,symbol,time"], ["--waits"], ["--wakers"]:
            same(in_any_order(rows(*view, f"--session-dir={session}")),
                 in_any_order(rows(*view, session)), ["a pack", *view, *words])
        os.unlink("pack")


def cell_is(text, value):
    if isinstance(value, (int, float)):
        return math.isclose(float(text), value, abs_tol=1e-4, rel_tol=1e-8)
    return text == (value or "")


def check_formats(words, samples):
    for view in TABLES:
        table = rows(*view, *words)
        cells = list(csv.DictReader(io.StringIO(run("opreport", "--format=csv", *view, *words))))
        same(len(cells), len(table), view + words)
        for texts, row in zip(cells, table):
            assert all(cell_is(texts[name], row[name]) for name in row), (view, words, texts, row)
        same(len(run("opreport", "-n", *view, *words).splitlines()), len(table), view + words)
    document = xml.etree.ElementTree.fromstring(run("opreport", "-X", *words))
    same(sum(int(count.text) for count in document.iterfind(".//symbol/count")),
         sum(s.samples for s in samples), ["-X", *words])


def folded_line(sample):
    return ";".join(f.title + ("_[k]" if f.image == "vmlinux" else "") for f in sample.stack)


def check_folded(words, samples):
    got = {}
    for line in run("opexport", "--to=folded", "--event=cpu-clock", *words).splitlines():
        stack, count = line.rsplit(" ", 1)
        got[stack] = got.get(stack, 0) + int(count)
    clock = [s for s in samples if s.value("event") == "cpu-clock"]
    due = model.counts(clock, lambda s: [folded_line(s)])
    total = sum(count for count, _ in due.values())
    mean = sum(weight for _, weight in due.values()) / total
    same(sum(got.values()), total, words)
    same(set(got) - set(due), set(), words)
    for stack, (_, weight) in due.items():
        assert abs(got.get(stack, 0) - weight / mean) <= 1, (words, stack, got, weight / mean)


def check_pprof(words, samples):
    for event in "page-faults", "off-cpu":
        own = [s for s in samples if s.value("event") == event]
        run("opexport", "--to=pprof", "--by=command", f"--event={event}", "-o", "p.gz", *words)
        top = run("go", "tool", "pprof", "-symbolize=none", "-top", "-nodefraction=0",
                  "-sample_index=samples", "p.gz")
        got = re.findall(r"^ *\d+ +\S+% +\S+% +(\d+) +\S+%  (.*)$", top, re.MULTILINE)
        due = model.counts(own, lambda s: [function.title for function in s.stack])
        same({name: int(count) for count, name in got},
             {title: count for title, (count, _) in due.items()}, words)


def check_callgrind(words, samples):
    run("opexport", "--to=callgrind", "--event=page-faults", "-o", "out", *words)
    listing = run("callgrind_annotate", "--auto=no", "--threshold=100", "out")
    got = {}
    for cost, name in re.findall(r"^ *([\d,]+) \(.*?%\)  .*?:(.*?) \[", listing, re.MULTILINE):
        got[name] = got.get(name, 0) + int(cost.replace(",", ""))
    faults = [s for s in samples if s.value("event") == "page-faults"]
    due = model.counts(faults, lambda s: [s.value("symbol")])
    same(got, {title: weight for title, (_, weight) in due.items()}, words)


def check_other_exports(words, samples):
    """The last speedscope file stays, for the program itself to read."""
    run("opexport", "--to=speedscope", "-o", "speedscope.json", *words)
    document = json.loads((HERE / "speedscope.json").read_text())
    due = model.counts(samples, lambda s: [s.value("event")])
    same({p["name"]: sum(p["weights"]) for p in document["profiles"]},
         {event: weight for event, (_, weight) in due.items()}, words)
    folder = f"old{len(os.listdir())}"
    run("opexport", "--to=oprofile", "--event=cpu-clock", "-o", folder, *words)
    same(rows("--by=event", f"--session-dir={folder}")[0]["samples"], due["cpu-clock"][0], words)
    check_folded(words, samples)
    run("opexport", "--to=speedscope", "--event=cpu-clock", "-o", "speedscope.json", *words)


CHECKS = {
    "model": check_model,
    "recording": check_recording,
    "formats": check_formats,
    "pprof": check_pprof,
    "callgrind": check_callgrind,
    "exports": check_other_exports,
}


def main():
    samples = model.generate(random.Random(int(SEED)), *model.build_namesakes(HERE))
    model.record(MKSESSION, "oprofile_data/samples/current", samples)
    for words, passes in FILTERS:
        CHECKS[CHECK](words, [sample for sample in samples if passes(sample)])


main()
