"""Pointwise mutual information, and its truncated SVD as word vectors (Levy, Goldberg and Dagan, 2015)."""

import itertools

import numpy as np
from scipy.sparse import csr_array

from wv_jax.errors import InputError
from wv_jax.linalg import truncated_svd
from wv_jax.models.configs import PpmiSvdConfig
from wv_jax.models.count_model import CountModelSpec
from wv_jax.settings import require_settings
from wv_jax.text.cooccurrence import count_cooccurrences
from wv_jax.text.corpus import Corpus
from wv_jax.text.parallel import map_ahead
from wv_jax.vectors.embeddings import Embeddings

ENTRIES_AT_ONCE = 1 << 18


def pmi(counts: csr_array | np.ndarray, *, smoothing: float = 1.0, shift: float = 1.0) -> csr_array:
    """log(P(w, c) / (P(w) P(c))) - log(shift) for the pairs that were seen. The rest, at -inf, are not stored.

    P(c) follows the context's count to the power `smoothing`. A shift of k mimics SGNS with k noise words.
    """
    return association(csr_array(counts), smoothing, shift, -np.inf)


def ppmi(counts: csr_array | np.ndarray, *, smoothing: float = 1.0, shift: float = 1.0) -> csr_array:
    """max(`pmi`, 0).

    >>> np.exp(ppmi(np.array([[3, 1], [1, 3]])).toarray())
    array([[1.5, 1. ],
           [1. , 1.5]], dtype=float32)
    """
    return association(csr_array(counts), smoothing, shift, 0.0)


def association(counts: csr_array, smoothing: float, shift: float, floor: float) -> csr_array:
    require_settings(smoothing=smoothing, shift=shift)
    if not counts.has_canonical_format:
        counts = counts.tocoo().tocsr()
    odds = counts.sum(axis=0, dtype=np.float64) ** smoothing
    with np.errstate(divide="ignore"):
        per_word, per_context = 1 / counts.sum(axis=1, dtype=np.float64), odds.sum() / (odds * shift)

    def convert(rows: tuple[int, int]) -> tuple[np.ndarray, ...]:
        starts = counts.indptr[rows[0] : rows[1] + 1]
        columns, seen = (array[starts[0] : starts[-1]] for array in (counts.indices, counts.data))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = seen * np.repeat(per_word[slice(*rows)], np.diff(starts)) * per_context.take(columns)
            values = np.log(ratios.astype(np.float32))
        kept = np.flatnonzero(values > floor)
        return values.take(kept), columns.take(kept), np.diff(np.searchsorted(kept, starts - starts[0]))

    cuts = np.searchsorted(counts.indptr, np.arange(ENTRIES_AT_ONCE, counts.nnz, ENTRIES_AT_ONCE))
    parts = map_ahead(convert, itertools.pairwise([0, *cuts, counts.shape[0]]))
    values, columns, lengths = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((values, columns, np.append(0, lengths).cumsum(dtype=counts.indptr.dtype)), counts.shape)


def ppmi_svd(
    corpus: Corpus,
    *,
    dim: int = PpmiSvdConfig.dim,
    window: int = PpmiSvdConfig.window,
    weighting: str = PpmiSvdConfig.weighting,
    smoothing: float = PpmiSvdConfig.smoothing,
    shift: float = PpmiSvdConfig.shift,
    power: float = PpmiSvdConfig.power,
    seed: int = PpmiSvdConfig.seed,
) -> Embeddings:
    """U S^power of the PPMI matrix. The table `output` is V S^(1 - power), so the two multiply back to it."""
    require_settings(power=power)
    matrix = ppmi(count_cooccurrences(corpus, window=window, weighting=weighting), smoothing=smoothing, shift=shift)
    if not matrix.nnz:
        raise InputError("no pair of words meets more often than by chance; bring more text, or lower --shift")
    left, singular, right = truncated_svd(matrix, dim, seed=seed)
    tables = {"output": right * singular ** (1 - power), "singular_values": singular}
    return Embeddings(corpus.vocabulary, left * singular**power, corpus.tokenizer, tables)


SPEC = CountModelSpec(ppmi_svd)
