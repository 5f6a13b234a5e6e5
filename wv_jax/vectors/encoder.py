"""What static and contextual models both offer, so that evaluation and search are written once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wv_jax.errors import InputError, UnknownWordError
from wv_jax.text.words import WordTokenizer, fold

Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Occurrences:
    """The words of one text, each with its span of characters and its vector."""

    text: str
    spans: Spans
    vectors: np.ndarray

    @classmethod
    def pooled(cls, text: str, token_spans: Spans, token_vectors: np.ndarray) -> Occurrences:
        """Each word as the mean of the tokens that overlap it."""
        spans = WordTokenizer().offsets(text)
        return cls(text, spans, overlapping_means(spans, token_spans, token_vectors))

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def at(self, start: int, end: int) -> np.ndarray:
        """The mean of the words that overlap `text[start:end]`."""
        return overlapping_means([(start, end)], self.spans, self.vectors)[0]

    def __getitem__(self, word: str) -> np.ndarray:
        """The vector of the word's first occurrence, in any letter case."""
        for spelled, vector in zip(self.words, self.vectors, strict=True):
            if fold(spelled) == fold(word):
                return vector
        raise UnknownWordError(f"{word!r} is not a word of {self.text[:80]!r}")


class Encoder(Protocol):
    @property
    def dim(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """The same for two encoders only if they give the same vectors."""

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """A row for each text."""

    def encode_words(self, texts: Iterable[str]) -> list[Occurrences]:
        """A vector for each occurrence of a word in each text."""


def overlapping_means(spans: Spans, part_spans: Spans, parts: np.ndarray) -> np.ndarray:
    """Zero for a span that no part overlaps."""
    (starts, ends), (part_starts, part_ends) = (np.array(s, int).reshape(-1, 2).T for s in (spans, part_spans))
    first, after = np.searchsorted(part_ends, starts, "right"), np.searchsorted(part_starts, ends)
    sums = np.zeros((len(parts) + 1, parts.shape[1]))
    np.cumsum(parts, axis=0, dtype=float, out=sums[1:])
    return ((sums[after] - sums[first]) / np.maximum(after - first, 1)[:, None]).astype(np.float32)


def require_texts(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts and got one string; put it in a list")
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"text {number} is of type {type(text).__name__}, not a string")
        yield text
