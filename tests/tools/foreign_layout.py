#!/usr/bin/env python3
"""Rewrites a session of OProfile's as another kind of machine would have written it.

Usage: foreign_layout.py big|i386 SESSION_DIR
"""
import pathlib
import struct
import sys

NATIVE_HEADER = "<4s6I4xdQI4xQQ"
# i386 aligns 64-bit numbers to four bytes, so its header has no padding.
HEADERS = {"big": ">4s6I4xdQI4xQQ", "i386": "<4s6IdQIQQ"}
ABI_CHANGES = {
    "big": {"little_endian": "0"},
    "i386": {
        "sizeof_struct_opd_header": "64",
        "offsetof_header_cpu_speed": "28",
        "offsetof_header_mtime": "36",
        "offsetof_header_cg_to_is_kernel": "44",
        "offsetof_header_anon_start": "48",
        "offsetof_header_cg_to_anon_start": "56",
    },
}


def rewrite(data: bytes, header: str) -> bytes:
    (slots,) = struct.unpack_from("<I", data, struct.calcsize(NATIVE_HEADER))
    table = "8I" + "QII" * slots + "I" * slots
    return struct.pack(header + table, *struct.unpack(NATIVE_HEADER + table, data))


def main() -> None:
    layout, session = sys.argv[1], pathlib.Path(sys.argv[2])
    abi = dict(line.split() for line in (session / "abi").read_text().splitlines())
    abi.update(ABI_CHANGES[layout])
    (session / "abi").write_text("".join(f"{key} {value}\n" for key, value in abi.items()))
    for path in (session / "samples").rglob("*"):
        if path.is_file():
            path.write_bytes(rewrite(path.read_bytes(), HEADERS[layout]))


if __name__ == "__main__":
    main()
