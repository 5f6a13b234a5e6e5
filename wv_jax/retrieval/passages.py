"""The texts of an index, in flat arrays that need not be read when it opens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Hit(NamedTuple):
    """`line` counts from 1 in `source`, and `score` is a cosine."""

    line: int
    score: float
    text: str
    source: str


class Passages(NamedTuple):
    """Passage `i` is `utf8[offsets[i]:offsets[i + 1]]`, and line `lines[i]` of `sources[origins[i]]`.

    `last_line` is where the latest source ended, blank lines included.
    """

    utf8: np.ndarray = np.empty(0, np.uint8)
    offsets: np.ndarray = np.zeros(1, np.int64)
    lines: np.ndarray = np.empty(0, np.int64)
    origins: np.ndarray = np.empty(0, np.int32)
    sources: Sequence[str] = ()
    last_line: int = 0

    def extended(self, texts: list[str], lines: Sequence[int], source: str, last_line: int) -> Passages:
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        return Passages(
            np.append(self.utf8, np.frombuffer(b"".join(encoded), np.uint8)),
            np.append(self.offsets, len(self.utf8) + np.cumsum(list(map(len, encoded)))),
            np.append(self.lines, lines),
            np.append(self.origins, np.full(len(texts), len(self.sources), np.int32)),
            (*self.sources, source),
            last_line,
        )

    def hit(self, row: int, score: float) -> Hit:
        text = self.utf8[self.offsets[row] : self.offsets[row + 1]].tobytes().decode(errors="surrogatepass")
        return Hit(int(self.lines[row]), score, text, self.sources[self.origins[row]])

    def of_source(self, source: str) -> set[tuple[int, str]]:
        """Its lines' numbers and texts."""
        rows = np.flatnonzero(np.array([name == source for name in self.sources])[self.origins])
        return {(hit.line, hit.text) for hit in (self.hit(row, 0) for row in rows.tolist())}
