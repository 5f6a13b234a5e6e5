"""Finding the distinct words, so that merging and encoding see each only once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wv_jax.text.compiled import MIX, compiled, inlined
from wv_jax.text.subword.splitting import PADDING, as_buffer, byte_at


class WordCounts(NamedTuple):
    """Distinct words in order of appearance: their UTF-8 end to end, and each one's length and count."""

    data: bytes
    lengths: np.ndarray
    counts: np.ndarray


@inlined
def eight_bytes(data: np.ndarray, start: int, end: int) -> np.uint64:
    """Up to eight bytes as one number, which the compiler reads with one load."""
    number = np.uint64(0)
    for step in range(8):
        number |= np.uint64(data[np.uint64(start) + np.uint64(step)]) << np.uint64(8 * step)
    return number << np.uint64(64 - 8 * min(end - start, 8))


@inlined
def same_bytes(data: np.ndarray, start: int, end: int, shift: int) -> bool:
    differences = np.uint64(0)
    for place in range(start, end, 8):
        differences |= eight_bytes(data, place, end) ^ eight_bytes(data, place + shift, end + shift)
    return not differences


def number_words(data: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's number, in order of appearance, and the span at which each number first appears."""
    numbers, firsts = np.empty(len(spans), np.int32), np.empty_like(spans)
    size = 1 << (len(spans) // 6 + 64).bit_length()
    while (distinct := try_numbering(data, spans, numbers, firsts, size)) < 0:
        size *= 4
    return numbers, firsts[:distinct]


@compiled
def try_numbering(data: np.ndarray, spans: np.ndarray, numbers: np.ndarray, firsts: np.ndarray, size: int) -> int:
    """How many words are distinct, or -1 if the table fills. A slot holds a word's head, length and number."""
    slots, mask, distinct = np.zeros((size, 2), np.uint64), np.uint64(size - 1), 0
    for word in range(len(spans)):
        start, end = np.int64(spans[word, 0]), np.int64(spans[word, 1])
        head = mixed = eight_bytes(data, start, end)
        for place in range(start + 8, end, 8):
            mixed = (mixed ^ mixed >> np.uint64(29)) * MIX + eight_bytes(data, place, end)
        slot = (mixed ^ mixed >> np.uint64(32)) * MIX >> np.uint64(36) & mask
        while slots[slot, 1]:
            number = np.int64(slots[slot, 1] & np.uint64(0xFFFFFFFF))
            alike = slots[slot, 0] == head and slots[slot, 1] >> np.uint64(32) == np.uint64(end - start)
            if alike and (end - start <= 8 or same_bytes(data, start, end, firsts[number, 0] - start)):
                break
            slot = slot + np.uint64(1) & mask
        if not slots[slot, 1]:
            if 3 * distinct > 2 * size:
                return -1
            slots[slot, 0], slots[slot, 1] = head, (end - start) << 32 | distinct
            firsts[distinct, 0], firsts[distinct, 1] = start, end
            distinct += 1
        numbers[word] = slots[slot, 1] & np.uint64(0xFFFFFFFF)
    return distinct


@compiled
def concatenate_spans(data: np.ndarray, spans: np.ndarray) -> np.ndarray:
    joined, size = np.empty(len(data) - len(PADDING), np.uint8), 0
    for word in range(len(spans)):
        for place in range(spans[word, 0], spans[word, 1]):
            joined[size] = byte_at(data, place)
            size += 1
    return joined[:size]


@compiled
def add_up(numbers: np.ndarray, weights: np.ndarray, distinct: int) -> np.ndarray:
    """`np.bincount` in exact integers. No weights stand for ones."""
    counts = np.zeros(distinct, np.int64)
    for word in range(len(numbers)):
        counts[numbers[word]] += weights[word] if len(weights) else 1
    return counts


def count_spans(data: np.ndarray, spans: np.ndarray, weights: np.ndarray | None = None) -> WordCounts:
    numbers, firsts = number_words(data, spans)
    counts = add_up(numbers, np.empty(0, np.int64) if weights is None else weights, len(firsts))
    return WordCounts(concatenate_spans(data, firsts).tobytes(), firsts[:, 1] - firsts[:, 0], counts)


def combine(parts: list[WordCounts]) -> WordCounts:
    data, lengths, counts = zip(*parts, strict=True)
    ends = np.concatenate(lengths).cumsum(dtype=np.int32)
    spans = np.column_stack([ends - np.concatenate(lengths), ends])
    return count_spans(as_buffer(b"".join(data)), spans, np.concatenate(counts))


def total_counts(parts: Iterable[WordCounts], most_bytes: int) -> WordCounts | None:
    """The sum, in memory of the order of its own size; None once that is over `most_bytes`."""
    held = [WordCounts(b"", np.empty(0, np.int32), np.empty(0, np.int64))]
    for part in parts:
        held.append(part)
        if sum(len(each.data) for each in held) > 2 * len(held[0].data) + (1 << 24):
            held = [combine(held)]
            if len(held[0].data) > most_bytes:
                return None
    total = combine(held)
    return total if len(total.data) <= most_bytes else None
