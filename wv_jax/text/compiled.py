"""What the Numba loops share: their settings, and a hash table of integer pairs."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.cpython.unsafe import numbers

# Numba imports its parts at the first call, which can fail when two threads make it at once.
cpu_target.target_context.refresh()

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

compiled: Decorator = numba.njit(cache=True, nogil=True, error_model="numpy")
compiled_with_fma: Decorator = numba.njit(cache=True, nogil=True, fastmath={"contract"})
inlined: Decorator = numba.njit(forceinline=True, error_model="numpy")
trailing_zeros: Callable[..., Any] = numbers.trailing_zeros

MIX = np.uint64(0x9E3779B97F4A7C15)
KEY, VALUE = 0, 1


@inlined
def table_size(entries: int) -> int:
    size = 4
    while size < 2 * entries:
        size *= 2
    return size


@compiled
def pair_table(entries: int) -> np.ndarray:
    """Rows of a key and a value, both -1 where free."""
    return np.full((table_size(entries), 2), -1, np.int64)


@inlined
def pair_key(left: int, right: int) -> np.int64:
    return np.int64(left) << 32 | right


@inlined
def find_slot(table: np.ndarray, key: np.int64) -> np.uint64:
    """The row that holds the key, or the free row where it belongs."""
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(key) * MIX >> np.uint64(32) & mask
    while table[slot, KEY] != key and table[slot, KEY] >= 0:
        slot = slot + np.uint64(1) & mask
    return slot


@inlined
def number_pair(table: np.ndarray, left: int, right: int, fresh: int) -> int:
    """The pair's value, which becomes `fresh` if it had none."""
    slot = find_slot(table, pair_key(left, right))
    if table[slot, KEY] < 0:
        table[slot, KEY], table[slot, VALUE] = pair_key(left, right), fresh
    return table[slot, VALUE]


@inlined
def look_up(table: np.ndarray, left: int, right: int) -> int:
    return table[find_slot(table, pair_key(left, right)), VALUE]
