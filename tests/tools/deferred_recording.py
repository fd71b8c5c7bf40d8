#!/usr/bin/env python3
"""deferred_recording.py PROGRAM ARCH: writes a perf.data pipe whose user chains come in awkward
orders. PROGRAM is tests/workloads/three.c, linked at a fixed address.
"""
import struct
import subprocess
import sys

program, arch = sys.argv[1:]
listing = subprocess.check_output(["nm", program], text=True).splitlines()
address = {line.split()[-1]: int(line.split()[0], 16) + 4 for line in listing if line[0] != " "}
IP, TID, TIME, CALLCHAIN = 1, 2, 4, 32
DEFERRED, KERNEL = 2**64 - 640, 2**64 - 128


def record(kind, body, misc=0):
    sys.stdout.buffer.write(struct.pack("IHH", kind, misc, 8 + len(body)) + body)


def text(string):
    return string.encode().ljust(len(string) // 8 * 8 + 8, b"\0")


def trailer(tid, time):
    return struct.pack("IIQ", 7, tid, time)


def sample(tid, time, cookie):
    ip = 0xffffffff81000000
    record(9, struct.pack("Q", ip) + trailer(tid, time) +
           struct.pack("5Q", 4, KERNEL, ip, DEFERRED, cookie), misc=1)


def chain(tid, time, cookie, *names):
    record(22, struct.pack(f"{2 + len(names)}Q", cookie, len(names), *map(address.get, names)) +
           trailer(tid, time), misc=2)


def rounds(count, time):
    for n in range(count):
        record(3, struct.pack("II", 7, 7) + text("three") + trailer(7, time + n))
        record(68, b"")


sys.stdout.buffer.write(b"PERFILE2" + struct.pack("Q", 16))
sample_id_all, precise = 1 << 18, 2 << 15
attr = struct.pack("IIQQQQQ", 0, 128, 0, 1000, IP | TID | TIME | CALLCHAIN, 0,
                   sample_id_all | precise)
record(64, attr.ljust(128, b"\0") + struct.pack("Q", 1))
record(80, struct.pack("QI", 6, len(text(arch))) + text(arch) + bytes(4))
record(1, struct.pack("IIQQQ", 7, 7, 0x400000, 0x100000, 0) + text(program) + trailer(7, 1), misc=2)

# hot_first, 3 samples: one chain for all, from a ring that was copied before theirs.
chain(7, 20, 101, "hot_first", "main", "_start")
for time in 10, 11, 12:
    sample(7, time, 101)
# hot_second, 2 samples: the thread sleeps for many rounds, while another has the same cookie.
sample(8, 30, 102)
sample(9, 31, 102)
chain(9, 32, 102, "hot_third", "main", "_start")
rounds(6, 40)
sample(8, 50, 102)
chain(8, 51, 102, "hot_second", "main", "_start")
# Cut, 4 samples: a lost chain, an exit, an exec, and the end of the recording.
sample(8, 60, 103)
sample(8, 61, 104)
chain(8, 62, 104, "hot_third", "main", "_start")
sample(9, 63, 105)
record(4, struct.pack("IIIIQ", 7, 7, 9, 7, 64) + trailer(9, 64))
sample(10, 65, 106)
sample(7, 70, 107)
record(3, struct.pack("II", 7, 7) + text("other") + trailer(7, 71), misc=1 << 13)
chain(7, 72, 107, "hot_first", "main", "_start")
