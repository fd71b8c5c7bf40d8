#!/usr/bin/env python3
"""Seeded fuzzing: COMMAND must end in order on damaged versions of FILE.

usage: fuzz.py [--fields | --within=START:SIZE] ROUNDS FILE COMMAND...

With --fields, FILE is a sample file. Fields of its records are altered and its checksums are
mended, so that the changes reach the loader. With --within, only those bytes change, and many of
them. FUZZ_SEED and FUZZ_ROUNDS change the run. After a failure FILE is left as it then was.
"""
import os
import random
import re
import struct
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import opdb

HEAD_SIZE = 8
TEXTS = [b"", b"0", b"1", b"-1", b"4294967295", b"18446744073709551615", b"\xff\n%s", b"/", b"a,b"]


def damage_bytes(data, rng):
    if rng.random() < 0.15:
        return data[:rng.randrange(len(data))]
    data = bytearray(data)
    for _ in range(rng.randint(1, 8)):
        # Headers lie at the ends.
        reach = rng.choice([min(512, len(data)), len(data)])
        at = rng.choice([1, 1, -1]) * rng.randrange(reach)
        data[at] = rng.choice([0, 1, 0x7f, 0x80, 0xff, rng.randrange(256)])
    return data


def damage_within(start, size):
    def damage(data, rng):
        data = bytearray(data)
        for _ in range(rng.choice([3, 30, 300])):
            reach = rng.choice([min(512, size)] + [size] * 99)
            data[start + rng.randrange(reach)] = rng.choice([0, 0x80, 0xff, rng.randrange(256)])
        return data
    return damage


def alter_field(record, peer, own_id, ids, rng):
    """Another record's value, or the id of an earlier one, often passes as a reference."""
    size = rng.choice([1, 4, 4, 4, 8])
    at = rng.randrange(HEAD_SIZE // size, len(record) // size) * size
    top = (1 << 8 * size) - 1
    value = rng.choice([0, 0, 1, rng.randrange(32), top, top - 1, top // 2 + 1, rng.randrange(top),
                        int.from_bytes(peer[at:at + size], "little"),
                        rng.choice([id for id in ids if id <= own_id])])
    record[at:at + size] = (value & top).to_bytes(size, "little")


def damage_fields(data, rng):
    version, records = opdb.read(data)
    ids, by_type = opdb.ids_of(records), defaultdict(list)
    for id, record in zip(ids, records):
        by_type[opdb.type_of(record)].append((id, record))
    # By type first, or nearly every change would fall on a frame or a sample.
    for _ in range(rng.randint(1, 6)):
        kind = rng.choice([opdb.STRING, *by_type])
        (id, record), (_, peer) = rng.choices(by_type[kind], k=2)
        if kind == opdb.STRING:
            record[HEAD_SIZE:] = rng.choice(TEXTS).ljust(len(record) - HEAD_SIZE, b"\0")
        elif rng.random() < 0.05:
            struct.pack_into("<H", record, 4, rng.randrange(1, 32))
        else:
            alter_field(record, peer, id, ids, rng)
    return opdb.write(rng.choice([version] * 9 + [1]), records)


def main(damage, rounds, path, *command):
    rng = random.Random(int(os.environ.get("FUZZ_SEED", "1")))
    original = Path(path).read_bytes()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    intact = 0
    for number in range(int(os.environ.get("FUZZ_ROUNDS", rounds))):
        Path(path).write_bytes(damage(original, rng))
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                              timeout=60)
        if done.returncode not in (0, 1) or re.search(b"Sanitizer|runtime error", done.stderr):
            sys.exit(f"round {number}: status {done.returncode}\n{done.stderr.decode('latin-1')}")
        if b"damaged" not in done.stderr:
            intact += 1
    Path(path).write_bytes(original)
    if damage is damage_fields and not intact:
        sys.exit("every version was seen to be damaged, so the checksums were not mended")


if __name__ == "__main__":
    if sys.argv[1] == "--fields":
        main(damage_fields, *sys.argv[2:])
    elif sys.argv[1].startswith("--within="):
        start, size = sys.argv[1].partition("=")[2].split(":")
        main(damage_within(int(start, 0), int(size, 0)), *sys.argv[2:])
    else:
        main(damage_bytes, *sys.argv[1:])
