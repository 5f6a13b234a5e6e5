"""Words and their counts."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wv_jax.errors import InputError
from wv_jax.settings import require_settings

Word = str | int | np.integer
"""A word, or an item's integer id, which is known by its decimal spelling."""


def read_only(array: np.ndarray) -> np.ndarray:
    """The array if nobody can write to it, else a copy of which that is true."""
    if array.flags.writeable:
        array = array.copy()
        array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Vocabulary:
    """Distinct words, most frequent first, with 64-bit counts (zero where a file gave none).

    >>> vocabulary = Vocabulary.from_counts(["a", "b", "c"], [1, 5, 2], min_count=2)
    >>> vocabulary.words, vocabulary.encode(["c", "a"]).tolist()
    (('b', 'c'), [1, -1])
    """

    words: tuple[str, ...]
    counts: np.ndarray
    unknown: str | None

    def __init__(
        self, words: Iterable[str], counts: Sequence[int] | np.ndarray | None = None, unknown: str | None = None
    ) -> None:
        words = tuple(words)
        counts = np.zeros(len(words), np.int64) if counts is None else np.asarray(counts, np.int64)
        if counts.shape != (len(words),):
            raise InputError(f"{len(words):,} words cannot have counts of shape {counts.shape}")
        vars(self).update(words=words, counts=read_only(counts), unknown=unknown)

    @classmethod
    def from_counts(
        cls,
        words: Sequence[str],
        counts: Sequence[int] | np.ndarray,
        *,
        min_count: int = 1,
        max_vocab: int | None = None,
        unknown: str | None = None,
        known: Container[str] = (),
    ) -> Vocabulary:
        """Rank by count, ties in the order given. `unknown` takes the counts of all that is left out.

        A word that is `known` need not reach the minimum count.
        """
        require_settings(min_count=min_count, max_vocab=max_vocab)
        counts = np.asarray(counts, np.int64)
        enough = counts >= min_count
        if known:
            enough |= (counts > 0) & np.array([word in known for word in words])
        order = rank(counts)
        ranked = [i for i in order[enough[order]].tolist() if words[i] != unknown]
        ranked = ranked[: None if max_vocab is None else max_vocab - (unknown is not None)]
        kept, kept_counts = [words[i] for i in ranked], counts[ranked]
        if unknown is not None:
            left_out = counts.sum() - kept_counts.sum()
            place = int((kept_counts >= left_out).sum())
            kept.insert(place, unknown)
            kept_counts = np.insert(kept_counts, place, left_out)
        return cls(kept, kept_counts, unknown)

    @cached_property
    def index(self) -> dict[str, int]:
        index = dict(zip(self.words, range(len(self)), strict=True))
        if len(index) < len(self):
            repeated = next(word for i, word in enumerate(self.words) if index[word] != i)
            raise InputError(f"the vocabulary holds {repeated!r} twice")
        return index

    def encode(self, tokens: Iterable[Word]) -> np.ndarray:
        """The id of each token. One that is left out gets the unknown token's id, or -1 if there is none."""
        get, missing = self.index.get, -1 if self.unknown is None else self.index[self.unknown]
        return np.array([get(str(token), missing) for token in require_tokens(tokens)], np.int32)

    def __contains__(self, word: Word) -> bool:
        return str(word) in self.index

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} words)"


def rank(counts: np.ndarray) -> np.ndarray:
    return np.argsort(-counts, kind="stable")


def require_tokens(tokens: Iterable[Any]) -> Iterable[Any]:
    if isinstance(tokens, str):
        raise InputError("expected a list of words and got one string; tokenize it first")
    return tokens
