"""Exact nearest neighbours by cosine."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from wv_jax.errors import require_choice

SCORES_AT_ONCE = 1 << 23
GROUP = 32  # candidates that one maximum stands for


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each row, with 1 for a zero row so that its cosines are 0."""
    squares = np.einsum("...d,...d->...", vectors, vectors)
    if (extreme := (squares < 1e-30) | (squares > 1e30)).any():  # float32 cannot hold their squares
        squares = squares.astype(float)[None]
        squares[extreme[None]] = np.sum(vectors[None][extreme[None]].astype(float) ** 2, axis=-1)
        return np.sqrt(np.where(squares[0] > 0, squares[0], 1)).astype(np.result_type(vectors, np.float32))
    return np.sqrt(np.where(squares > 0, squares, 1))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / lengths(vectors)[..., None]


def top_k(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's `k` highest scores, best first."""
    rows, columns = scores.shape
    if k == 1:
        return scores.argmax(axis=1)[:, None]
    stride = columns // GROUP
    if stride > 4 * k:
        # The best k lie in the k groups with the best maxima, and maxima are far cheaper than a partition.
        maxima = scores[:, : stride * GROUP].reshape(rows, GROUP, stride).max(axis=1)
        groups = np.argpartition(maxima, -k, axis=1)[:, -k:]
        members = (np.sort(groups)[:, None, :] + stride * np.arange(GROUP)[:, None]).reshape(rows, -1)
        candidates = np.hstack([members, np.tile(np.arange(stride * GROUP, columns), (rows, 1))])
    else:
        candidates = np.broadcast_to(np.arange(columns), scores.shape)
    order = np.argsort(-np.take_along_axis(scores, candidates, 1), axis=1, kind="stable")[:, :k]
    return np.take_along_axis(candidates, order, 1)


def nearest_rows(
    vectors: np.ndarray,
    row_lengths: np.ndarray,
    terms: np.ndarray,
    signs: Sequence[int],
    method: str,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the `k` best rows and their scores. A query is unit vectors, to be near (+1) or far from (-1).

    `add` scores by the cosine to their signed sum. `mul` multiplies and divides by each cosine, moved into 0 to 1
    (Levy and Goldberg, 2014).
    """
    require_choice("method", method, ["add", "mul"])

    def cosines(queries: np.ndarray) -> np.ndarray:
        products = queries @ vectors.T
        products /= row_lengths
        return products

    def score(some: np.ndarray) -> np.ndarray:
        if method == "add":
            return cosines(unit(np.array(signs, np.float32) @ some))
        near, far = (
            math.prod((1 + cosines(some[:, i])) / 2 for i, sign in enumerate(signs) if sign == side) for side in (1, -1)
        )
        return np.asarray(near / (far + 1e-6))

    return best_rows(score, terms.astype(np.float32), len(row_lengths), k)


def nearest_units(vectors: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for single vectors, all at unit length."""
    return best_rows(lambda some: some @ vectors.T, queries, len(vectors), k)


def best_rows(
    score: Callable[[np.ndarray], np.ndarray], terms: np.ndarray, rows: int, k: int
) -> tuple[np.ndarray, np.ndarray]:
    k = min(k, rows)
    found, best = np.empty((len(terms), k), np.int64), np.empty((len(terms), k), np.float32)
    step = max(SCORES_AT_ONCE // rows, 32)
    for start in range(0, len(terms), step):
        part = slice(start, start + step)
        scores = score(terms[part])
        found[part] = top_k(scores, k)
        best[part] = np.take_along_axis(scores, found[part], 1)
    return found, best
