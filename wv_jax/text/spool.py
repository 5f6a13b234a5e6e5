"""An array that grows, and moves to a temporary file when it gets large."""

import tempfile
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

IN_MEMORY_BYTES = 1 << 27


class Spool:
    def __init__(self, dtype: npt.DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (closed when read)
        self.length = 0

    def extend(self, values: npt.ArrayLike) -> None:
        values = np.ascontiguousarray(values, self.dtype)
        self.file.write(values.view(np.uint8).data)
        self.length += len(values)

    def drain(self, lengths: list[int]) -> Iterator[np.ndarray]:
        """Read the values back in pieces of these lengths, and close."""
        with self.file as file:
            file.seek(0)
            for length in lengths:
                yield np.frombuffer(file.read(length * self.dtype.itemsize), self.dtype)

    def finish(self) -> np.ndarray:
        """All the values, read-only, and memory-mapped if they are on disk."""
        if self.length * self.dtype.itemsize <= IN_MEMORY_BYTES:
            [values] = self.drain([self.length])
            return values
        with self.file as file:
            file.flush()
            return np.memmap(file, self.dtype, "r", shape=self.length)
