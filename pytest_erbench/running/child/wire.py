"""Messages between parent and child: JSON, then raw float64 arrays."""

from __future__ import annotations

import json
import struct
from typing import Any, Sequence

HEADER = struct.Struct("<II")


def pack(message: dict[str, Any], arrays: Sequence[Any] = ()) -> bytes:
    text = json.dumps({**message, "shapes": [array.shape for array in arrays]}).encode()
    numbers = b"".join(array.astype("<f8", copy=False).tobytes() for array in arrays)
    return HEADER.pack(len(text), len(numbers)) + text + numbers


def missing_bytes(data: bytearray) -> int:
    """How much more must be read, at least, before `data` is a whole message."""
    if len(data) < HEADER.size:
        return HEADER.size - len(data)
    return int(HEADER.size + sum(HEADER.unpack_from(data)) - len(data))


def unpack(data: bytearray) -> tuple[dict[str, Any], list[Any]]:
    import numpy as np  # late, so that the child can report an environment without it

    offset = HEADER.size + HEADER.unpack_from(data)[0]
    message = json.loads(data[HEADER.size : offset])
    arrays = []
    for shape in message.pop("shapes"):
        array = np.empty(shape)
        array.reshape(-1)[:] = np.frombuffer(data, "<f8", array.size, offset)
        arrays.append(array)
        offset += array.nbytes
    return message, arrays
