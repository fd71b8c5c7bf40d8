#!/usr/bin/env python3
"""Seeded fuzzing: damaged copies of an ELF file must not crash or hang symprobe.

usage: damage.py SYMPROBE FILE ROUNDS [SYMPROBE_OPTION...]

FUZZ_SEED and FUZZ_ROUNDS change the run. A copy that fails is left as ./damaged.
"""
import os
import random
import re
import subprocess
import sys

MTIME = 1000


def regions_and_code(path):
    """The (offset, size) of the headers and of each section, and some addresses of code."""
    text = subprocess.run(["readelf", "-SW", path], capture_output=True, text=True).stdout
    table = int(re.search(r"offset 0x(\w+)", text)[1], 16)
    regions, code = [(16, 48)] + [(table, os.path.getsize(path) - table)] * 4, []
    row = r" (\w{8,16}) (\w{6}) (\w{6}) \w\w (.{3})"
    for address, offset, size, flags in re.findall(row, text):
        address, offset, size = (int(field, 16) for field in (address, offset, size))
        regions += [(offset, size)] * (size > 0)
        code += range(address, address + size, 5) if "X" in flags else []
    return regions, "".join(f"{address:x}\n" for address in code)


def main(probe, path, rounds, *options):
    rng = random.Random(int(os.environ.get("FUZZ_SEED", "1")))
    regions, addresses = regions_and_code(path)
    with open(path, "rb") as file:
        original = file.read()
    answered = 0
    for number in range(int(os.environ.get("FUZZ_ROUNDS", rounds))):
        data = bytearray(original)
        for offset, size in rng.choices(regions, k=rng.randint(1, 3)):
            for _ in range(rng.randint(1, 6)):
                at = min(offset + rng.randrange(size), len(data) - 1)
                data[at] = rng.choice([0, 1, 0x7f, 0x80, 0xff, rng.randrange(256)])
        with open("damaged", "wb") as file:
            file.write(data)
        os.utime("damaged", (MTIME, MTIME))
        done = subprocess.run([probe, f"--mtime={MTIME}", *options, os.path.abspath("damaged")],
                              input=addresses.encode(), capture_output=True, timeout=60)
        if done.returncode not in (0, 1) or re.search(b"Sanitizer|runtime error", done.stderr):
            sys.exit(f"round {number}: status {done.returncode}\n{done.stderr.decode('latin-1')}")
        answered += done.returncode == 0
    if not answered:
        sys.exit("every copy was refused, so nothing was tested")


if __name__ == "__main__":
    main(*sys.argv[1:])
