"""Telling whether a model or a corpus is the one that was there before."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np


def checksum(parts: Iterable[Any]) -> str:
    """Of arrays by their bytes, and of anything else by its `ascii`."""
    crc = 0
    for part in parts:
        crc = zlib.crc32(np.ascontiguousarray(part).data if hasattr(part, "shape") else ascii(part).encode(), crc)
    return f"{crc:08x}"
