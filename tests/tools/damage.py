#!/usr/bin/env python3
"""Seeded fuzzing: damaged copies of an ELF file must not crash or hang symprobe.

usage: damage.py SYMPROBE FILE ROUNDS [SYMPROBE_OPTION...]

With DAMAGE=headerless the copies also lose their section headers. With DAMAGE=package it is
FILE.dwp that is damaged. FUZZ_SEED and FUZZ_ROUNDS change the run. A copy that fails is left as
./damaged.
"""
import os
import random
import re
import subprocess
import sys
from pathlib import Path

MTIME = 1000
# Of e_shoff and e_shnum, in a file of 64 bits.
SECTION_TABLE_FIELDS = (slice(40, 48), slice(60, 62))


def regions_and_code(path):
    """The (offset, size) of the headers and of each section, and some addresses of code."""
    text = subprocess.run(["readelf", "-SW", path], capture_output=True, text=True).stdout
    table = int(re.search(r"offset 0x(\w+)", text)[1], 16)
    regions, code = [(16, 48), (64, 512)] + [(table, os.path.getsize(path) - table)] * 4, []
    row = r" (\w{8,16}) (\w{6}) (\w{6}) \w\w (.{3})"
    for address, offset, size, flags in re.findall(row, text):
        address, offset, size = (int(field, 16) for field in (address, offset, size))
        if size:
            regions.append((offset, size))
        if "X" in flags:
            code += range(address, address + size, 5)
    return regions, "".join(f"{address:x}\n" for address in code)


def damaged(original, regions, rng):
    data = bytearray(original)
    for offset, size in rng.choices(regions, k=rng.randint(1, 3)):
        for _ in range(rng.randint(1, 6)):
            at = min(offset + rng.randrange(size), len(data) - 1)
            data[at] = rng.choice([0, 1, 0x7f, 0x80, 0xff, rng.randrange(256)])
    if os.environ.get("DAMAGE") == "headerless":
        for field in SECTION_TABLE_FIELDS:
            data[field] = bytes(field.stop - field.start)
    return data


def main(probe, path, rounds, *options):
    rng = random.Random(int(os.environ.get("FUZZ_SEED", "1")))
    suffix = ".dwp" if os.environ.get("DAMAGE") == "package" else ""
    regions, addresses = regions_and_code(path + suffix)[0], regions_and_code(path)[1]
    original = Path(path + suffix).read_bytes()
    Path("damaged").write_bytes(Path(path).read_bytes())
    answered = 0
    for number in range(int(os.environ.get("FUZZ_ROUNDS", rounds))):
        Path("damaged" + suffix).write_bytes(damaged(original, regions, rng))
        os.utime("damaged", (MTIME, MTIME))
        done = subprocess.run([probe, f"--mtime={MTIME}", *options, os.path.abspath("damaged")],
                              input=addresses.encode(), capture_output=True, timeout=60)
        if done.returncode not in (0, 1) or re.search(b"Sanitizer|runtime error", done.stderr):
            sys.exit(f"round {number}: status {done.returncode}\n{done.stderr.decode('latin-1')}")
        if done.returncode == 0:
            answered += 1
    if not answered:
        sys.exit("every copy was refused, so nothing was tested")


if __name__ == "__main__":
    main(*sys.argv[1:])
