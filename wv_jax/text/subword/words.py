"""From a corpus to what the merge loop starts with: distinct words, counted and spelled in an alphabet."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wv_jax.errors import InputError, require_range
from wv_jax.text.parallel import map_ahead
from wv_jax.text.sources import Source, name_of, read_only_text
from wv_jax.text.subword.counting import WordCounts, count_spans, total_counts
from wv_jax.text.subword.normalizing import Normalizer
from wv_jax.text.subword.spelling import BYTE_ALPHABET, BYTE_ORDER, CONTINUES
from wv_jax.text.subword.splitting import ALONE, END, as_buffer, character_kinds, join_texts, split_words, to_bytes

MOST_DISTINCT_BYTES = 1 << 29


class Words(NamedTuple):
    """Each distinct word is `lengths` of `symbols`, which index the alphabet."""

    symbols: np.ndarray
    lengths: np.ndarray
    counts: np.ndarray
    alphabet: list[str]


def count_words(
    source: Source | Mapping[str, int], normalizer: Normalizer, byte_level: bool, encoding: str
) -> WordCounts:
    kinds = character_kinds(byte_level)

    def count(texts: bytes, weights: list[int] | None = None) -> WordCounts:
        data = as_buffer(normalizer.on_bytes(texts))
        spans, ends = split_words(data, kinds)
        return count_spans(data, spans, np.repeat(weights, np.diff(ends, prepend=0)) if weights else None)

    if isinstance(source, Mapping):
        for word, number in source.items():
            require_range(f"the count of {word!r}", number, 1, 1 << 48)
        parts = iter([count(join_texts(source), list(map(int, source.values())))])
    else:  # a line keeps its end, as when tokenizers trains on files
        pieces = (to_bytes(text).replace(b"\n", b"\n" + END) for text in read_only_text(source, encoding))
        parts = map_ahead(count, pieces)
    counts = total_counts(parts, MOST_DISTINCT_BYTES)
    if counts is None:
        raise InputError(f"the distinct words fill over {MOST_DISTINCT_BYTES >> 20} MB; train on a sample of the text")
    if not counts.data.strip():
        raise InputError(f"{name_of(source)} holds no words")
    return counts


def spell_in_bytes(words: WordCounts) -> Words:
    symbols = np.argsort(BYTE_ORDER).astype(np.int32)[np.frombuffer(words.data, np.uint8)]
    return Words(symbols, words.lengths, words.counts, BYTE_ALPHABET)


def spell_in_characters(words: WordCounts) -> Words:
    """Each character gets both forms, wherever it was seen, unless it is punctuation and always stands alone."""
    points = np.frombuffer(words.data.decode().encode("utf-32-le"), "<u4")
    leads = np.frombuffer(words.data, np.uint8) & 0xC0 != 0x80
    lengths = np.add.reduceat(leads, words.lengths.cumsum() - words.lengths, dtype=np.int32)
    starting = np.flatnonzero(np.bincount(points))
    continuing = starting[character_kinds(False)[starting] != ALONE]
    numbers = np.zeros((2, starting[-1] + 1), np.int32)
    numbers[0, starting], numbers[1, continuing] = np.split(np.arange(len(starting) + len(continuing)), [len(starting)])
    symbols, starts = numbers[1].take(points), lengths.cumsum() - lengths
    symbols[starts] = numbers[0].take(points[starts])
    alphabet = [*map(chr, starting.tolist()), *(CONTINUES + chr(point) for point in continuing.tolist())]
    return Words(symbols, lengths, words.counts, alphabet)
