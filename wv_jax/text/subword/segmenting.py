"""Words to subword ids: the longest match first, then merges in order of rank.

WordPiece has every token in its trie and no merges. BPE has only its alphabet in the trie.
"""

import heapq
from typing import NamedTuple

import numpy as np

from wv_jax.text.compiled import compiled, inlined, look_up, number_pair, pair_table
from wv_jax.text.subword.splitting import byte_at, character_width

STARTING, CONTINUING = 0, 1  # the trie's two roots


class Model(NamedTuple):
    """`fallback` is the ids of the 256 bytes, or only the unknown token's. Without merges that takes the word."""

    trie: np.ndarray
    node_tokens: np.ndarray
    ranks: np.ndarray
    merged: np.ndarray
    fallback: np.ndarray
    later_root: int
    longest_word: int


@compiled
def build_trie(data: np.ndarray, lengths: np.ndarray, roots: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, ...]:
    trie, node_tokens = pair_table(len(data)), np.full(len(data) + 2, -1, np.int32)
    nodes, place = 2, 0
    for token in range(len(ids)):
        node = roots[token]
        for _ in range(lengths[token]):
            node = number_pair(trie, node, data[place], nodes)
            nodes, place = nodes + (node == nodes), place + 1
        node_tokens[node] = ids[token]
    return trie, node_tokens


@compiled
def rank_pairs(pairs: np.ndarray) -> np.ndarray:
    ranks = pair_table(2 * len(pairs))  # most searches miss, and a miss is quicker in a sparse table
    for rank in range(len(pairs) - 1, -1, -1):  # a repeated merge keeps its last rank, as in tokenizers
        number_pair(ranks, pairs[rank, 0], pairs[rank, 1], rank)
    return ranks


@compiled
def segment(
    data: np.ndarray,
    spans: np.ndarray,
    trie: np.ndarray,
    node_tokens: np.ndarray,
    ranks: np.ndarray,
    merged: np.ndarray,
    fallback: np.ndarray,
    later_root: int,
    longest_word: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words' tokens, the byte at which each token ends, and how many tokens come before each word."""
    room = len(data) + len(spans)
    ids, stops, bounds = np.empty(room, np.int32), np.empty(room, np.int32), np.zeros(len(spans) + 1, np.int32)
    links, queue = np.empty((len(data) + 1, 3), np.int32), [np.int64(0)]
    count = 0
    for word in range(len(spans)):
        first, place, end = count, np.int64(spans[word, 0]), np.int64(spans[word, 1])
        known = end - place <= longest_word or np.sum(data[place:end] & 0xC0 != 0x80) <= longest_word
        while known and place < end:
            node, token, stop = STARTING if count == first else later_root, -1, place
            for ahead in range(place, end):
                node = look_up(trie, node, byte_at(data, ahead))
                if node < 0:
                    break
                if node_tokens[node] >= 0:
                    token, stop = node_tokens[node], np.int64(ahead + 1)
            if token < 0:
                stop = place + character_width(byte_at(data, place))
                token, known = fallback[0], len(fallback) > 1 or len(merged) > 0
                if len(fallback) > 1:
                    # Bytes join what is before them, so those that start a word follow a space.
                    for spelled in range(place - (count == first), stop - 1):
                        ids[count] = fallback[ord(" ") if spelled < place else data[spelled]]
                        stops[count], count = spelled + 1, count + 1
                    token = fallback[data[stop - 1]]
            ids[count], stops[count], count, place = token, stop, count + 1, stop
        if not known:
            ids[first], stops[first], count = fallback[0], end, first + 1
        elif len(merged) and count > first + 1:
            count = first + apply_merges(ids[first:count], stops[first:count], ranks, merged, links, queue)
        bounds[word + 1] = count
    return ids[:count], stops[:count], bounds


BEFORE, AFTER, RANK = range(3)


@inlined
def apply_merges(
    ids: np.ndarray, stops: np.ndarray, ranks: np.ndarray, merged: np.ndarray, links: np.ndarray, queue: list
) -> int:
    """Merge in place, lowest rank first and then from the left, and give the number of tokens that remain."""
    size = len(ids)
    queue.clear()
    for place in range(size):
        rank = look_up(ranks, ids[place], ids[place + 1]) if place + 1 < size else -1
        links[place, BEFORE], links[place, AFTER], links[place, RANK] = place - 1, place + 1, rank
        if rank >= 0:
            heapq.heappush(queue, rank << 32 | place)
    while queue:
        entry = heapq.heappop(queue)
        rank, place = entry >> 32, entry & 0xFFFFFFFF
        if links[place, RANK] != rank:
            continue
        gone = links[place, AFTER]
        ids[place], stops[place], links[place, AFTER] = merged[rank], stops[gone], links[gone, AFTER]
        links[gone, RANK] = links[place, RANK] = -1
        links[links[place, AFTER], BEFORE] = place
        for left in (np.int64(links[place, BEFORE]), place):
            if left >= 0 and links[left, AFTER] < size:
                rank = links[left, RANK] = look_up(ranks, ids[left], ids[links[left, AFTER]])
                if rank >= 0:
                    heapq.heappush(queue, rank << 32 | left)
    count = place = 0
    while place < size:
        ids[count], stops[count] = ids[place], stops[place]
        count, place = count + 1, links[place, AFTER]
    return count


@compiled
def expand(numbers: np.ndarray, ids: np.ndarray, bounds: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, ...]:
    """The tokens of words given by number, and the texts' ends counted in tokens instead of words."""
    size = 0
    for number in numbers:
        size += bounds[np.uint64(number + 1)] - bounds[np.uint64(number)]
    tokens, token_ends = np.empty(size, np.int32), np.empty_like(ends)
    size = word = 0
    for text in range(len(ends) + 1):
        while word < (ends[text] if text < len(ends) else len(numbers)):
            for place in range(bounds[np.uint64(numbers[word])], bounds[np.uint64(numbers[word] + 1)]):
                tokens[np.uint64(size)] = ids[np.uint64(place)]
                size += 1
            word += 1
        if text < len(ends):
            token_ends[text] = size
    return tokens, token_ends
