"""Rounded array shapes, which run faster and let different corpora share a compiled program."""

import numpy as np
import numpy.typing as npt

COLUMN_MULTIPLE = 8  # Rows that fill whole SIMD registers train about a tenth faster.
MIN_ROW_COUNT = 1 << 10
MAX_ROUNDED_ROW_COUNT = 1 << 18  # For larger tables the memory matters more than the compile time.


def round_up_to_power_of_two(value: int) -> int:
    return 1 << max(value - 1, 0).bit_length()


def round_row_count(row_count: int) -> int:
    """Rounds the length of a table up to 2^k or 1.5 * 2^k, unless it exceeds MAX_ROUNDED_ROW_COUNT."""
    if row_count > MAX_ROUNDED_ROW_COUNT:
        return row_count
    power = round_up_to_power_of_two(row_count)
    return max(power * 3 // 4 if row_count <= power * 3 // 4 else power, MIN_ROW_COUNT)


def pad_rows(array: npt.ArrayLike, row_count: int) -> np.ndarray:
    """Appends zeros along the first axis, up to `row_count` rows."""
    return pad_to_shape(array, (row_count, *np.shape(array)[1:]))


def pad_table(table: npt.ArrayLike) -> np.ndarray:
    """Pads a table that is only read by row index to its rounded length."""
    return pad_rows(table, round_row_count(np.shape(table)[0]))


def round_column_count(column_count: int) -> int:
    return -(-column_count // COLUMN_MULTIPLE) * COLUMN_MULTIPLE


def pad_to_shape(array: npt.ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """Appends zeros along each axis, up to `shape`."""
    array = np.asarray(array)
    if array.shape == shape:
        return array
    padded = np.zeros(shape, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded
