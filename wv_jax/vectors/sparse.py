"""Explicit vectors, such as PPMI rows, that answer queries without ever becoming a dense matrix."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from wv_jax.errors import InputError
from wv_jax.text.files import PathLike
from wv_jax.vectors.embeddings import Embeddings


class SparseEmbeddings(Embeddings):
    """`Embeddings` whose `vectors` is a scipy sparse array. Looking a word up gives its dense row."""

    def _checked_vectors(self) -> csr_array:
        return csr_array(self.vectors, dtype=np.float32)

    @cached_property
    def lengths(self) -> np.ndarray:
        squares = (self.vectors * self.vectors).sum(axis=1)
        return np.sqrt(np.where(squares > 0, squares, 1))

    def take(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        return csr_array.toarray(super().take(rows))

    def save(self, path: PathLike, *, header: bool = True) -> None:
        raise InputError("no vector format is sparse; save `vectors` with scipy.sparse.save_npz")
