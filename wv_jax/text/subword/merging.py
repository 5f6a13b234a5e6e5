"""The merge loop, on integers. A round costs in proportion to what it changes, not to the corpus.

A merge only makes pairs that hold its new symbol. So all of a pair's occurrences arise in one round, can be
listed side by side in reading order, and from then on only disappear.
"""

from typing import NamedTuple

import numpy as np

from wv_jax.text.compiled import compiled, number_pair, pair_key, pair_table
from wv_jax.text.subword.ranking import ENTRY, drop_top, settle


def record(*fields: tuple[type, str]) -> np.dtype:
    return np.dtype([(name, kind) for kind, names in fields for name in names.split()], align=True)


# A symbol in a word, and the pair that it starts. -1 stands for none.
CELL = record((np.int64, "weight"), (np.int32, "symbol pair before after"))
# `first` to `last` is its stretch of `occurrences`. The links chain the ranked pairs that share a symbol.
PAIR = record((np.int64, "count first last"), (np.int32, "left right left_link right_link"))
SYMBOL = record((np.int64, "count"), (np.int32, "left_link right_link"))
TALLY = record((np.int64, "symbols pairs occurrences ranked min_count"), (np.bool_, "by_likelihood by_id"))


class Board(NamedTuple):
    """All that a run changes. `tally` holds the settings, and how much of each array is in use."""

    tally: np.ndarray
    cells: np.ndarray
    occurrences: np.ndarray
    symbols: np.ndarray
    pairs: np.ndarray
    heap: np.ndarray
    places: np.ndarray


def set_up(symbols: np.ndarray, lengths: np.ndarray, counts: np.ndarray, alphabet: int, **settings: int) -> Board:
    """Words are `lengths` of `symbols` each, end to end."""
    tally = np.zeros(1, TALLY)
    for name, value in {"symbols": alphabet, **settings}.items():
        tally[name] = value
    size, pairs = len(symbols), min(len(symbols), alphabet**2)
    arrays = np.empty(size, CELL), np.empty(3 * size, np.int32), np.zeros(alphabet, SYMBOL)
    board = Board(tally, *arrays, np.empty(pairs, PAIR), np.empty(pairs + 1, ENTRY), np.zeros(pairs, np.int32))
    open_pairs(board, fill_cells(board, symbols, lengths, counts), pairs)
    rank_afresh(board)
    return board


def advance(board: Board, rounds: int) -> tuple[Board, np.ndarray]:
    """Make up to `rounds` merges, and give each one's left symbol, right symbol and count."""
    made = [np.empty((0, 3), np.int64)]
    while rounds and best_pair(board) >= 0:
        if not has_room(board):
            symbols = 2 * int(board.tally["symbols"][0]) + min(rounds, 1 << 17)
            pairs = 2 * int(board.tally["pairs"][0]) + 16 * symbols
            sizes = [symbols, pairs, pairs + 1, pairs]
            board = Board(*board[:3], *map(grown, board[3:], sizes, strict=True))
        made.append(merge_rounds(board, min(rounds, 1 << 12)))  # short enough for Ctrl-C
        rounds -= len(made[-1])
    return board, np.concatenate(made)


def grown(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.zeros(size, array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return larger


def leaders(board: Board, most: int) -> np.ndarray:
    """The heap entries of the best pairs, best first."""
    entries = np.zeros(most, ENTRY)
    found = 0
    while found < most and best_pair(board) >= 0:
        entries[found], found = board.heap[1], found + 1
        drop_top(board.heap, board.places, int(board.tally["ranked"][0]))
        board.tally["ranked"] -= 1
    rank(board, entries["pair"][:found].astype(np.int32))
    return entries[:found]


@compiled
def fill_cells(board: Board, symbols: np.ndarray, lengths: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Lay the words out, and give the cells that start a pair."""
    cells, totals, starts = board.cells, board.symbols, np.empty(len(symbols) - len(lengths), np.int32)
    place = 0
    for word in range(len(lengths)):
        for step in range(lengths[word]):
            cell = cells[place]
            cell.weight, cell.symbol, cell.pair = counts[word], symbols[place], -1
            cell.before, cell.after = place - 1 if step else -1, -1
            totals[cell.symbol].count += cell.weight
            if step + 1 < lengths[word]:
                cell.after, starts[place - word] = place + 1, place
            place += 1
    return starts


@compiled
def open_pairs(board: Board, starts: np.ndarray, most: int) -> None:
    """Number, count and list the pairs that start at these cells. They are new, and at most `most` distinct."""
    tally, cells, pairs, occurrences = board.tally[0], board.cells, board.pairs, board.occurrences
    numbers, oldest, fresh = pair_table(most), tally.pairs, tally.pairs
    opened = np.empty(len(starts), np.int32)
    for index, place in enumerate(starts):
        cell = cells[place]
        left, right = cell.symbol, cells[cell.after].symbol
        cell.pair = opened[index] = number_pair(numbers, left, right, fresh)
        pair = pairs[cell.pair]
        if cell.pair == fresh:
            pair.left, pair.right, pair.count, pair.last = left, right, 0, 0
            fresh += 1
        pair.count += cell.weight
        pair.last += 1
    for number in range(oldest, fresh):
        pair = pairs[number]
        pair.first, tally.occurrences = tally.occurrences, tally.occurrences + pair.last
        pair.last = pair.first
    for index, place in enumerate(starts):
        pair = pairs[opened[index]]
        occurrences[pair.last] = place
        pair.last += 1
    tally.pairs = fresh


@compiled
def rank(board: Board, numbers: np.ndarray) -> None:
    """Put these pairs in the heap, or correct their entries."""
    tally, cells, occurrences, symbols, pairs, heap, places = board.tally[0], *board[1:]
    for number in numbers:
        pair = pairs[number]
        if not places[number]:
            places[number] = tally.ranked = tally.ranked + 1
        entry = heap[places[number]]
        if tally.by_id:
            entry.tie = pair_key(pair.left, pair.right)
        else:
            while cells[occurrences[pair.first]].pair != number:
                pair.first += 1
            entry.tie = occurrences[pair.first]
        entry.count, entry.pair = pair.count, number
        entry.left = symbols[pair.left].count if tally.by_likelihood else 1
        entry.right = symbols[pair.right].count if tally.by_likelihood else 1
        settle(heap, places, places[number], tally.ranked)


@compiled
def enlist(board: Board, oldest: int) -> None:
    """Rank the pairs from number `oldest` on that reach the minimum count. Links count from 1."""
    tally, symbols, pairs = board.tally[0], board.symbols, board.pairs
    numbers, count = np.empty(tally.pairs - oldest, np.int32), 0
    for number in range(oldest, tally.pairs):
        pair = pairs[number]
        if pair.count >= tally.min_count:
            pair.left_link, symbols[pair.left].left_link = symbols[pair.left].left_link, number + 1
            pair.right_link, symbols[pair.right].right_link = symbols[pair.right].right_link, number + 1
            numbers[count], count = number, count + 1
    rank(board, numbers[:count])


def rank_afresh(board: Board) -> None:
    """At the start, and after the minimum count has fallen."""
    board.symbols["left_link"] = board.symbols["right_link"] = board.places[:] = board.tally["ranked"] = 0
    enlist(board, 0)


@compiled
def raise_scores(board: Board, number: int) -> None:
    """A symbol got rarer, which raises WordPiece's score of each pair that holds it. Dead pairs are unlinked."""
    tally, symbols, pairs, heap, places = board.tally[0], *board[3:]
    symbol = symbols[number]
    for on_left in (True, False):
        link, kept = symbol.left_link if on_left else symbol.right_link, np.int32(0)
        while link:
            pair, here = pairs[link - 1], link
            link = pair.left_link if on_left else pair.right_link
            if pair.count >= tally.min_count:
                entry = heap[places[here - 1]]
                if on_left:
                    entry.left, pair.left_link = symbol.count, kept
                else:
                    entry.right, pair.right_link = symbol.count, kept
                kept = here
                settle(heap, places, places[here - 1], tally.ranked)
        if on_left:
            symbol.left_link = kept
        else:
            symbol.right_link = kept


@compiled
def best_pair(board: Board) -> int:
    """The pair that wins now, or -1. Entries that promise too much are corrected as they reach the top."""
    tally, heap = board.tally[0], board.heap
    while tally.ranked:
        count = board.pairs[heap[1].pair].count
        if count < tally.min_count:
            drop_top(heap, board.places, tally.ranked)
            tally.ranked -= 1
        elif count != heap[1].count:
            rank(board, np.full(1, heap[1].pair, np.int32))
        else:
            return heap[1].pair
    return -1


@compiled
def has_room(board: Board) -> bool:
    tally = board.tally[0]
    return tally.symbols < len(board.symbols) and tally.pairs + 2 * tally.symbols + 2 <= len(board.pairs)


@compiled
def merge_rounds(board: Board, rounds: int) -> np.ndarray:
    tally, cells, occurrences, symbols, pairs = board.tally[0], *board[1:5]
    made = np.empty((rounds, 3), np.int64)
    for done in range(rounds):
        number = best_pair(board)
        if number < 0 or not has_room(board):
            return made[:done]
        winner, new = pairs[number], tally.symbols
        made[done, 0], made[done, 1], made[done, 2] = winner.left, winner.right, winner.count
        starts, count, merged = np.empty(2 * (winner.last - winner.first), np.int32), 0, 0
        for place in occurrences[winner.first : winner.last]:
            cell = cells[place]
            if cell.pair != number:
                continue
            gone = cells[cell.after]
            if cell.before >= 0 and cells[cell.before].symbol != new:  # else the merge just made has seen to it
                pairs[cells[cell.before].pair].count -= cell.weight
                starts[count], count = cell.before, count + 1
            if gone.after >= 0:
                pairs[gone.pair].count -= cell.weight
                cells[gone.after].before = starts[count] = place
                count += 1
            cell.symbol, cell.after, cell.pair, gone.pair = new, gone.after, -1, -1
            merged += cell.weight
        winner.count, symbols[new].count, tally.symbols = 0, merged, new + 1
        symbols[winner.left].count -= merged
        symbols[winner.right].count -= merged
        if tally.by_likelihood:
            raise_scores(board, winner.left)
            raise_scores(board, winner.right)
        oldest = tally.pairs
        open_pairs(board, starts[:count], min(count, 2 * tally.symbols))
        enlist(board, oldest)
    return made
