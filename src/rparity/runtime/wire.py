"""Messages on the pipes between a caller and its worker: a JSON header, then raw buffers.

Both sides import this file, so it uses the standard library alone. To read or write once the other
side is gone raises `EOFError`.
"""

import errno
import json
import struct
from io import RawIOBase
from typing import Any

_LENGTH = struct.Struct("=Q")
_ONE_WRITE = 2**17  # Each write wakes the other process.


def send(pipe: RawIOBase, header: dict[str, Any], *buffers: memoryview) -> None:
    text = json.dumps(header).encode()
    parts = [memoryview(_LENGTH.pack(len(text)) + text), *buffers]
    if sum(part.nbytes for part in parts) <= _ONE_WRITE:
        parts = [memoryview(b"".join(parts))]
    try:
        for buffer in parts:
            rest = buffer.cast("B") if buffer.nbytes else memoryview(b"")
            while rest:
                rest = rest[pipe.write(rest) or 0 :]
    except OSError as error:  # Windows tells of a closed pipe by EINVAL.
        raise EOFError if error.errno in (errno.EPIPE, errno.EINVAL) else error from None


def fill(pipe: RawIOBase, buffer: memoryview) -> None:
    rest = buffer
    while rest:
        count = pipe.readinto(rest)
        if not count:
            raise EOFError
        rest = rest[count:]


def receive_bytes(pipe: RawIOBase, size: int) -> bytearray:
    data = bytearray(size)
    fill(pipe, memoryview(data))
    return data


def receive(pipe: RawIOBase) -> dict[str, Any]:
    (size,) = _LENGTH.unpack(receive_bytes(pipe, _LENGTH.size))
    header: dict[str, Any] = json.loads(receive_bytes(pipe, size))
    return header
