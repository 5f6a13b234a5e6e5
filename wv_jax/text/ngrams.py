"""fastText's character n-grams and their hashes (Bojanowski et al., 2017)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FNV_START, FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
LONGEST_NGRAM = 32


class Ngrams(NamedTuple):
    """The n-grams of `<word>` that are `min_n` to `max_n` characters long, hashed into `buckets`.

    >>> Ngrams(3, 3).spell("where")
    ['<wh', 'whe', 'her', 'ere', 're>']
    """

    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    encoding: str = "utf-8"

    def spell(self, word: str) -> list[str]:
        data, _, starts, ends = self._locate([word])
        return [data[start:end].tobytes().decode(self.encoding) for start, end in zip(starts, ends, strict=True)]

    def hash(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The buckets of all the words' n-grams end to end, and how many each word has."""
        data, owners, starts, ends = self._locate(words)
        return (fnv(data, starts, ends) % max(self.buckets, 1)).astype(np.int32), np.bincount(owners, None, len(words))

    def _locate(self, words: Sequence[str]) -> tuple[np.ndarray, ...]:
        spelled = [encode(f"<{word}>", self.encoding) for word in words]
        data = np.frombuffer(b"".join(spelled), np.uint8)
        characters = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
        lengths = np.diff(np.searchsorted(characters, np.cumsum([0, *map(len, spelled)])))
        owners, before = compute_segment_indices(lengths)
        room = lengths[owners] - before
        sizes = np.arange(max(self.min_n, 1), self.max_n + 1 if self.buckets else 0)
        bracket = (sizes == 1) & ((before == 0) | (room == 1))[:, None]
        first, size = np.nonzero((sizes <= room[:, None]) & ~bracket)
        return data, owners[first], characters[first], characters[first + sizes[size]]


def compute_segment_indices(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For consecutive segments of these sizes, returns each element's segment and its index within it."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups]


def fnv(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """32-bit FNV-1a of each span. fastText sign-extends the bytes, so this does too."""
    signed, lengths = data.view(np.int8).astype(np.uint32), ends - starts
    hashes = np.full(len(starts), FNV_START)
    for step in range(lengths.max(initial=0)):
        np.multiply(hashes ^ signed.take(starts + step, mode="clip"), FNV_PRIME, out=hashes, where=step < lengths)
    return hashes


def encode(word: str, encoding: str) -> bytes:
    """A key that was cut inside a character keeps its bytes."""
    try:
        return word.encode(encoding, "surrogateescape")
    except UnicodeEncodeError:
        return word.encode(encoding, "replace")
