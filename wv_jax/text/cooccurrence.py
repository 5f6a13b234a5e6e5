"""How often words occur near each other.

Each row is summed whole, in the order of the corpus, so the result does not depend on how the work is cut up.
"""

import itertools

import numpy as np
from scipy.sparse import csr_array

from wv_jax.errors import require_choice
from wv_jax.settings import require_settings
from wv_jax.text.compiled import compiled, trailing_zeros
from wv_jax.text.corpus import Corpus, require_contexts
from wv_jax.text.parallel import map_ahead
from wv_jax.text.spool import Spool

WEIGHTINGS = {
    "flat": lambda distance, window: np.ones(window),
    "linear": lambda distance, window: (window + 1 - distance) / window,
    "harmonic": lambda distance, window: 1 / distance,
}
ROOM_BITS = 10  # holds WIDEST_WINDOW


def count_cooccurrences(
    corpus: Corpus, *, window: int = 5, weighting: str = "flat", memory: int = 1 << 27
) -> csr_array:
    """Words by contexts, in float64, within lines. A pair at distance d adds 1, (window + 1 - d) / window or 1 / d.

    Each core works in about `memory` bytes, and a large result is memory-mapped from the temporary folder.

    >>> count_cooccurrences(Corpus.read(["a b c"], min_count=1), window=2, weighting="harmonic").toarray()[0]
    array([0. , 1. , 0.5])
    """
    require_settings(window=window)
    require_choice("weighting", weighting, WEIGHTINGS)
    require_contexts(corpus)
    weights = np.append(0, WEIGHTINGS[weighting](np.arange(1, window + 1), window))
    ids, offsets, counts = np.asarray(corpus.ids), np.asarray(corpus.offsets), corpus.vocabulary.counts
    most_entries = np.minimum(2 * window * counts, len(counts))
    shares = (8 * counts + 12 * most_entries).cumsum() // max(memory, 1)
    edges = [0, *(np.flatnonzero(np.diff(shares)) + 1).tolist(), len(counts)]

    def count_rows(rows: tuple[int, int]) -> tuple[np.ndarray, ...]:
        some = slice(*rows)
        places = locate(ids, offsets, rows[0], counts[some], window)
        return sum_contexts(ids, places, counts[some], weights, len(counts), most_entries[some].sum())

    values, columns, lengths = Spool(np.float64), Spool(np.int32), [np.zeros(1, np.int64)]
    for some_values, some_columns, some_lengths in map_ahead(count_rows, itertools.pairwise(edges)):
        values.extend(some_values)
        columns.extend(some_columns)
        lengths.append(some_lengths)
    starts = np.concatenate(lengths).cumsum(dtype=np.int32 if values.length < 2**31 else np.int64)
    return csr_array((values.finish(), columns.finish(), starts), (len(counts), len(counts)))


@compiled
def locate(ids: np.ndarray, offsets: np.ndarray, first: int, counts: np.ndarray, window: int) -> np.ndarray:
    """Each occurrence of a range of words, word by word, packed with the room that its line leaves on either side."""
    places, filled = np.empty(counts.sum(), np.int64), counts.cumsum() - counts
    for line in range(len(offsets) - 1):
        start, end = offsets[line], offsets[line + 1]
        for place in range(start, end):
            word = np.uint64(ids[np.uint64(place)] - first)
            if word < np.uint64(len(counts)):
                rooms = min(place - start, window) << ROOM_BITS | min(end - 1 - place, window)
                places[filled[word]] = place << 2 * ROOM_BITS | rooms
                filled[word] += 1
    return places


@compiled
def sum_contexts(
    ids: np.ndarray, places: np.ndarray, counts: np.ndarray, weights: np.ndarray, words: int, most_entries: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two levels of bits mark the contexts that a row has met, which then come out in order without a sort."""
    values, columns = np.empty(most_entries, np.float64), np.empty(most_entries, np.int32)
    row, met, groups = np.zeros(words), np.zeros(words // 64 + 1, np.int64), np.zeros(words // 4096 + 1, np.int64)
    lengths, done, size, mask = np.zeros(len(counts), np.int64), 0, 0, (1 << ROOM_BITS) - 1
    for word in range(len(counts)):
        for packed in places[done : done + counts[word]]:
            place = packed >> 2 * ROOM_BITS
            for step in range(-(packed >> ROOM_BITS & mask), (packed & mask) + 1):
                if step:
                    context = np.int64(ids[np.uint64(place + step)])
                    row[np.uint64(context)] += weights[np.uint64(abs(step))]
                    met[np.uint64(context >> 6)] |= 1 << (context & 63)
                    groups[np.uint64(context >> 12)] |= 1 << (context >> 6 & 63)
        done, lengths[word] = done + counts[word], -size
        for group in range(len(groups)):
            while groups[group]:
                cell = group << 6 | trailing_zeros(groups[group])
                bits, met[cell] = met[cell], 0
                groups[group] &= groups[group] - 1
                while bits:
                    context = cell << 6 | trailing_zeros(bits)
                    values[size], columns[size], row[context] = row[context], context, 0
                    bits, size = bits & bits - 1, size + 1
        lengths[word] += size
    return values[:size], columns[:size], lengths
