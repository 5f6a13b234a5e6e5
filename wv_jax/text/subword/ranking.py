"""Pairs in order of score: a heap that knows each pair's place in it, and compares scores exactly."""

from typing import Any

import numpy as np

from wv_jax.text.compiled import compiled, inlined

# A score is count / (left * right). A pair's entry may promise more than the pair now has, but never less.
ENTRY = np.dtype([(name, np.int64) for name in ("count", "left", "right", "tie", "pair")], align=True)
MOST_SYMBOLS = 1 << 37  # up to here, two products that floats cannot tell apart differ by less than 2**63


@inlined
def beats(a: Any, b: Any) -> Any:
    """Whether entry `a` has the higher score, or an equal one and the smaller tie-breaker."""
    ours, theirs = float(a.count) * b.left * b.right, float(b.count) * a.left * a.right
    if abs(ours - theirs) > ours * 2.0**-50:
        return ours > theirs
    wrapped = np.uint64(a.count) * np.uint64(b.left) * np.uint64(b.right)
    difference = np.int64(wrapped - np.uint64(b.count) * np.uint64(a.left) * np.uint64(a.right))
    return difference > 0 if difference else a.tie < b.tie


@compiled
def settle(heap: np.ndarray, places: np.ndarray, place: int, size: int) -> None:
    """Move a changed entry to where it belongs. The heap is entries 1 to `size`; entry 0 is scratch."""
    heap[0] = heap[place]
    while place > 1 and beats(heap[0], heap[place // 2]):
        heap[place] = heap[place // 2]
        places[heap[place].pair], place = place, place // 2
    while 2 * place <= size:
        child = 2 * place + (2 * place < size and beats(heap[2 * place + 1], heap[2 * place]))
        if not beats(heap[child], heap[0]):
            break
        heap[place] = heap[child]
        places[heap[place].pair], place = place, child
    heap[place] = heap[0]
    places[heap[place].pair] = place


@compiled
def drop_top(heap: np.ndarray, places: np.ndarray, size: int) -> None:
    places[heap[1].pair] = 0
    if size > 1:
        heap[1] = heap[size]
        settle(heap, places, 1, size - 1)
