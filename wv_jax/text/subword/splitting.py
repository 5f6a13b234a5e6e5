"""Cutting UTF-8 into the words inside which subwords merge, by GPT-2's rule or by BERT's."""

import functools
from collections.abc import Iterable

import numpy as np
import regex

from wv_jax.text.compiled import compiled, inlined

END = b"\xff"  # ends each text in a buffer; UTF-8 never holds it
PADDING = bytes(8)  # lets a loop read ahead without checking

# A run of one kind is a word, but for the last three.
OTHER, LETTER, NUMBER, SPACE, ALONE, DROPPED, ENDED = range(7)
GPT2_KINDS = {LETTER: r"\p{L}", NUMBER: r"\p{N}", SPACE: r"\p{White_Space}"}
BERT_KINDS = {ALONE: r"[\p{P}!-/:-@\[-`{-~]", DROPPED: r"\p{White_Space}"}


@functools.cache
def character_kinds(byte_level: bool) -> np.ndarray:
    """The kind of every code point."""
    kinds = np.zeros(0x110000, np.uint8)
    assigned = np.arange(0x40000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    for kind, pattern in (GPT2_KINDS if byte_level else BERT_KINDS).items():
        for run in regex.finditer(pattern + "+", assigned):
            kinds[run.start() : run.end()] = kind
    return kinds


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def join_texts(texts: Iterable[str]) -> bytes:
    return END.join([*map(to_bytes, texts), b""])


def as_buffer(data: bytes) -> np.ndarray:
    return np.frombuffer(data + PADDING, np.uint8)


@inlined
def byte_at(data: np.ndarray, place: int) -> np.int64:
    return np.int64(data[np.uint64(place)])  # an unsigned index spares the check for a negative one


@inlined
def character_width(lead: int) -> int:
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)


@inlined
def read_character(data: np.ndarray, place: int, kinds: np.ndarray) -> tuple[int, int]:
    """Its kind, and where the next one starts."""
    lead = byte_at(data, place)
    if lead < 0x80:
        return byte_at(kinds, lead), place + 1
    if lead == 0xFF:
        return ENDED, place + 1
    width = character_width(lead)
    point = lead & 0x7F >> width
    for step in range(1, width):
        point = point << 6 | byte_at(data, place + step) & 0x3F
    return byte_at(kinds, point), place + width


@inlined
def contraction_length(first: int, second: int) -> int:
    """Of s, t, m, d, re, ve or ll, which GPT-2 joins to an apostrophe before them."""
    if first == ord("s") or first == ord("t") or first == ord("m") or first == ord("d"):
        return 1
    return 2 * (((first == ord("r") or first == ord("v")) and second == ord("e")) or first == second == ord("l"))


@compiled
def split_words(data: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's start and end, and the number of words before each `END`."""
    size = len(data) - len(PADDING)
    spans, text_ends = np.empty((size, 2), np.int32), np.empty(size, np.int64)
    words = texts = start = 0
    while start < size:
        lead = byte_at(data, start)
        kind, end = read_character(data, start, kinds)
        if kind >= DROPPED:
            text_ends[texts] = words
            texts, start = texts + (kind == ENDED), end
            continue
        if lead == ord(" "):  # it joins the word after it
            following, after = read_character(data, end, kinds)
            if following < SPACE:
                kind, end = following, after
        elif lead == ord("'") and kind == OTHER:
            length = contraction_length(byte_at(data, end), byte_at(data, end + 1))
            if length:
                kind, end = ALONE, end + length
        last = start
        while kind != ALONE and end < size:
            following, after = read_character(data, end, kinds)
            if following != kind:
                if kind == SPACE and following != ENDED and last > start:
                    end = last  # the last space is left for the next word
                break
            last, end = end, after
        spans[np.uint64(words), 0], spans[np.uint64(words), 1] = start, end
        words, start = words + 1, end
    return spans[:words], text_ends[:texts].copy()
