"""Word similarity: do cosines rank pairs as people do?"""

from collections.abc import Sequence

import numpy as np

from wv_jax.analysis.benchmark_files import Pair
from wv_jax.analysis.lookup import word_vectors
from wv_jax.analysis.resampling import Score, Trial, spearman
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.nearest import unit


def similarity_trial(embeddings: Embeddings, pairs: Sequence[Pair], top: int | None = None) -> Trial:
    vectors, found = word_vectors(embeddings, [word for first, second, _ in pairs for word in (first, second)], top)
    cosines = np.sum(unit(vectors[::2]) * unit(vectors[1::2]), axis=1)
    items = np.column_stack([cosines, [score for _, _, score in pairs]])
    return Trial(items[found[::2] & found[1::2]], len(pairs), spearman)


def evaluate_similarity(embeddings: Embeddings, pairs: Sequence[Pair], *, top: int | None = None) -> Score:
    """Spearman's correlation between cosines and people's scores."""
    return similarity_trial(embeddings, pairs, top).score()
