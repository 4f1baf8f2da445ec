"""Writes Python values in the three forms of a library, with no check of what they mean."""
import array
import json
import struct
import zlib
from typing import NamedTuple


class Many(NamedTuple):
    """A list that repeats one item, or with a key a map that repeats one member."""
    count: int
    item: object = None
    key: str = None


class Pairs(list):
    """A map that may repeat a key."""


def members(value):
    return value.items() if isinstance(value, dict) else value


def message_pack(value) -> bytes:
    def head(tag, count):
        return struct.pack(">BI", tag, count)

    if value is None:
        return b"\xc0"
    if isinstance(value, int):
        return bytes([value]) if value < 128 else head(0xce, value)
    if isinstance(value, str):
        return (bytes([0xa0 + len(value)]) if len(value) < 32 else head(0xdb, len(value))) + value.encode()
    if isinstance(value, bytes):
        return head(0xc6, len(value)) + value
    if isinstance(value, Many):
        key = b"" if value.key is None else message_pack(value.key)
        return head(0xdf if key else 0xdd, value.count) + (key + message_pack(value.item)) * value.count
    is_map = isinstance(value, (dict, Pairs))
    items = [each for member in members(value) for each in member] if is_map else value
    start = bytes([(0x80 if is_map else 0x90) + len(value)]) if len(value) < 16 else head(0xdf if is_map else 0xdd, len(value))
    return start + b"".join(map(message_pack, items))


def json_text(value) -> str:
    if isinstance(value, Many):
        items = ",".join([("" if value.key is None else f'"{value.key}":') + json_text(value.item)] * value.count)
        return f"[{items}]" if value.key is None else f"{{{items}}}"
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, array.array)):
        return "[" + ",".join(map(json_text, value)) + "]"
    return json.dumps(value)


def count_bytes(count: int) -> bytes:
    return bytes([count]) if count < 128 else bytes([count & 127 | 128]) + count_bytes(count >> 7)


def tagged(value, out: bytearray) -> bytearray:
    """Appends a value as a kernsel file has it. Bytes go in as they are, and a Many holds no array."""
    def key_bytes(key):
        return count_bytes(len(key)) + key.encode()

    if value is None or isinstance(value, bytes):
        out += value or b"\0\0"
    elif isinstance(value, int):
        out += b"\2" + count_bytes(value)
    elif isinstance(value, str):
        out += b"\4" + key_bytes(value)
    elif isinstance(value, array.array):
        out += bytes([7 + "BHIq".index(value.typecode)]) + count_bytes(len(value))
        out += bytes(-len(out) % 8) + value.tobytes()
    elif isinstance(value, Many):
        key = b"" if value.key is None else key_bytes(value.key)
        out += (b"\6" if key else b"\5") + count_bytes(value.count) + (key + tagged(value.item, bytearray())) * value.count
    elif isinstance(value, dict):
        out += b"\6" + count_bytes(len(value))
        for key, item in value.items():
            out += key_bytes(key)
            tagged(item, out)
    else:
        out += b"\5" + count_bytes(len(value))
        for item in value:
            tagged(item, out)
    return out


def checksum(data) -> int:
    def fold(state, words):
        for word in words:
            product = (state ^ word) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
            state = (product << 29 | product >> 35) & 0xFFFFFFFFFFFFFFFF
        return state

    words = array.array("Q", data + bytes(-len(data) % 8))
    whole = len(data) // 32 * 4
    return fold(len(data), [fold(lane + 1, words[lane:whole:4]) for lane in range(4)] + list(words[whole:]))


def kernsel_file(facts: dict, parts: dict) -> bytes:
    """Checksums are right. Names that have the very same part share its bytes."""
    body, places = bytearray(), {}
    for part in {id(part): part for part in parts.values()}.values():
        data = tagged(part, bytearray())
        data += bytes(-len(data) % 8)
        places[id(part)] = {"start": 40 + len(body), "size": len(data), "checksum": checksum(data)}
        body += data
    directory = tagged({**facts, "parts": {name: places[id(part)] for name, part in parts.items()}}, bytearray())
    return b"KERNSEL\0" + struct.pack("<4Q", 1, 40 + len(body), len(directory), checksum(directory)) + body + directory


def deflated(data: bytes, times: int = 1) -> bytes:
    """A sound zlib stream of `data`, so many times over."""
    packer = zlib.compressobj(9 if times > 1 else 3, wbits=-15)
    block = packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH)
    check = 1
    for _ in range(times):
        check = zlib.adler32(data, check)
    return b"\x78\x9c" + block * times + packer.flush() + struct.pack(">I", check)
