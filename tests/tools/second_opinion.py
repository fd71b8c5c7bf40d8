#!/usr/bin/env python3
"""Compares libsym with llvm-symbolizer and nm, at every byte of a program's functions.

usage: second_opinion.py SYMPROBE PROGRAM [WITNESS [STEP]]

The other tools read WITNESS, the same build with its plain symbols and DWARF. With STEP, only
every STEP-th byte is asked about. Prints the counts of addresses, lines and inlined calls.
"""
import json
import os
import subprocess
import sys
from collections import defaultdict


def output(argv, addresses=()):
    text = "".join(f"{address:#x}\n" for address in addresses)
    return subprocess.run(argv, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def place(file, line):
    return (os.path.normpath(file), int(line)) if int(line) else None


def function_names(witness, step):
    names = defaultdict(set)
    for row in output(["llvm-nm", "--print-size", "--defined-only", witness]).splitlines():
        start, size, kind, name = row.split(" ", 3)
        if kind in "tTwWi" and not name.startswith("__plt_"):
            start, end = int(start, 16), int(start, 16) + int(size, 16)
            for address in range(start + -start % step, end, step):
                names[address].add(name.split("@")[0])
    return names


def main(probe, program, witness=None, step="1"):
    names = function_names(witness or program, int(step))
    ours = output([probe, os.path.abspath(program)], names).splitlines()
    theirs = output(["llvm-symbolizer", "--output-style=JSON", "--no-demangle",
                     "--obj", witness or program], names).splitlines()
    wrong = lines = inlined = 0
    for address, our_row, their_row in zip(names, ours, theirs, strict=True):
        function, *fields = our_row.split("\t")
        frames = json.loads(their_row)["Symbol"]
        got = fields[1::2], [place(*field.rsplit(":", 1)) for field in fields[::2]]
        want = ([frame["FunctionName"] for frame in frames[:-1]],
                [place(frame["FileName"], frame["Line"]) for frame in frames])
        lines += got[1][0] is not None
        inlined += len(got[0])
        if function not in names[address] or got != want:
            wrong += 1
            if wrong <= 5:
                print(f"{address:#x}: {function} {got}, not {names[address]} {want}")
    print(f"addresses={len(names)} lines={lines} inlined={inlined} wrong={wrong}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
