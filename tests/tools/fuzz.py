#!/usr/bin/env python3
"""Seeded fuzzing: COMMAND must end in order on damaged versions of FILE.

usage: fuzz.py ROUNDS FILE COMMAND...

FUZZ_SEED and FUZZ_ROUNDS change the run. After a failure FILE is left as it then was.
"""
import os
import random
import re
import subprocess
import sys
from pathlib import Path


def damage(data, rng):
    if rng.random() < 0.15:
        return data[:rng.randrange(len(data))]
    data = bytearray(data)
    for _ in range(rng.randint(1, 8)):
        # Headers lie at the ends.
        reach = rng.choice([min(512, len(data)), len(data)])
        at = rng.choice([1, 1, -1]) * rng.randrange(reach)
        data[at] = rng.choice([0, 1, 0x7f, 0x80, 0xff, rng.randrange(256)])
    return data


def main(rounds, path, *command):
    rng = random.Random(int(os.environ.get("FUZZ_SEED", "1")))
    original = Path(path).read_bytes()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for number in range(int(os.environ.get("FUZZ_ROUNDS", rounds))):
        Path(path).write_bytes(damage(original, rng))
        done = subprocess.run(command, capture_output=True, timeout=60)
        if done.returncode not in (0, 1) or re.search(b"Sanitizer|runtime error", done.stderr):
            sys.exit(f"round {number}: status {done.returncode}\n{done.stderr.decode('latin-1')}")
    Path(path).write_bytes(original)


if __name__ == "__main__":
    main(*sys.argv[1:])
