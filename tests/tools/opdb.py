"""Takes a sample file apart and puts it together with sound checksums, as docs/format.md says."""
import ctypes
import struct

MAGIC = b"OPSCOPE\n"
UNIT = 32
FIRST_ID = 2
PLAIN, SEALED, GROUPED = 1, 2, 3
OTHERS, FRAMES, SAMPLES = range(3)
STRING = 1
MAX_BLOCK = 1 << 20

XXHASH, ZSTD = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("libzstd.so.1")
XXHASH.XXH3_64bits_withSeed.restype = ctypes.c_uint64
ZSTD.ZSTD_decompress.restype = ZSTD.ZSTD_findFrameCompressedSize.restype = ctypes.c_size_t


def check(data, seed):
    value = XXHASH.XXH3_64bits_withSeed(bytes(data), ctypes.c_size_t(len(data)),
                                        ctypes.c_uint64(seed))
    return struct.pack("<I", value & 0xffffffff or 1)


def rows_of(columns):
    count = len(columns) // UNIT
    return [columns[unit::count] for unit in range(count)]


def ungroup(block):
    first, count = struct.unpack_from("<I", block)[0] - 2**31, len(block) // (UNIT + 1)
    groups, rest, rows = block[4:4 + count], block[4 + count:], []
    for group in OTHERS, FRAMES, SAMPLES:
        size = groups.count(group) * UNIT
        own, rest = rest[:size], rest[size:]
        rows.append(iter(rows_of(own) if group != OTHERS else
                         [own[at:at + UNIT] for at in range(0, size, UNIT)]))
    period = 0
    for id, group in enumerate(groups, first):
        head, caller, item, count, weight = struct.unpack("<8sIIQQ", next(rows[group]))
        if group == FRAMES:
            caller = caller and id - caller
        if group == SAMPLES:
            item, is_foreseen = item and id - item, not weight
            weight = (weight + count * period) % 2**64
            period = period if is_foreseen or not count else weight // count
        yield struct.pack("<8sIIQQ", head, caller, item, count, weight)


def unseal(frames, form):
    units, block = bytearray(), ctypes.create_string_buffer(MAX_BLOCK)
    while frames:
        length = ZSTD.ZSTD_findFrameCompressedSize(frames, ctypes.c_size_t(len(frames)))
        size = ZSTD.ZSTD_decompress(block, ctypes.c_size_t(MAX_BLOCK), frames,
                                    ctypes.c_size_t(length))
        content = block.raw[:size]
        units += b"".join(ungroup(content) if form == GROUPED else rows_of(content[4:]))
        frames = frames[length:]
    return units


def read(data):
    """The version, and each record as a bytearray."""
    version, form, committed = struct.unpack_from("<III", data, 12)
    rest = data[FIRST_ID * UNIT:]
    units = rest[:(committed - FIRST_ID) * UNIT] if form == PLAIN else unseal(rest, form)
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
