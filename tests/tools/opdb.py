"""Takes a sample file apart and puts it together with sound checksums, as docs/format.md says."""
import ctypes
import struct

MAGIC = b"OPSCOPE\n"
UNIT = 32
FIRST_ID = 2
PLAIN, SEALED = 1, 2
STRING = 1
MAX_BLOCK = 1 << 20

XXHASH, ZSTD = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("libzstd.so.1")
XXHASH.XXH3_64bits_withSeed.restype = ctypes.c_uint64
ZSTD.ZSTD_decompress.restype = ZSTD.ZSTD_findFrameCompressedSize.restype = ctypes.c_size_t


def check(data, seed):
    value = XXHASH.XXH3_64bits_withSeed(bytes(data), ctypes.c_size_t(len(data)),
                                        ctypes.c_uint64(seed))
    return struct.pack("<I", value & 0xffffffff or 1)


def unseal(frames):
    units, block = bytearray(), ctypes.create_string_buffer(MAX_BLOCK)
    while frames:
        length = ZSTD.ZSTD_findFrameCompressedSize(frames, ctypes.c_size_t(len(frames)))
        size = ZSTD.ZSTD_decompress(block, ctypes.c_size_t(MAX_BLOCK), frames,
                                    ctypes.c_size_t(length))
        columns, count = block.raw[4:size], size // UNIT
        units += b"".join(columns[unit::count] for unit in range(count))
        frames = frames[length:]
    return units


def read(data):
    """The version, and each record as a bytearray."""
    version, form, committed = struct.unpack_from("<III", data, 12)
    rest = data[FIRST_ID * UNIT:]
    units = unseal(rest) if form == SEALED else rest[:(committed - FIRST_ID) * UNIT]
    records, at = [], 0
    while at < len(units):
        size = struct.unpack_from("<H", units, at + 6)[0] * UNIT
        records.append(bytearray(units[at:at + size]))
        at += size
    return version, records


def type_of(record):
    return struct.unpack_from("<H", record, 4)[0]


def ids_of(records):
    ids = [FIRST_ID]
    for record in records:
        ids.append(ids[-1] + len(record) // UNIT)
    return ids


def write(version, records):
    """A finished file of the plain form."""
    ids = ids_of(records)
    fields = struct.pack("<5I", version, PLAIN, ids[-1], ids[-1], 0)
    body = (check(record[4:], id) + record[4:] for id, record in zip(ids, records))
    return (MAGIC + check(fields, 0) + fields) * FIRST_ID + b"".join(body)
