"""Latent semantic analysis (Deerwester et al., 1990): the SVD of a matrix of lines by words."""

import numpy as np
from scipy.sparse import csr_array

from wv_jax.errors import InputError, require_choice
from wv_jax.linalg import truncated_svd
from wv_jax.models.configs import LsaConfig
from wv_jax.models.count_model import CountModelSpec
from wv_jax.settings import require_settings
from wv_jax.text.corpus import Corpus
from wv_jax.vectors.documents import count_terms, weigh_terms
from wv_jax.vectors.embeddings import Embeddings


def inverse_document_frequency(counts: csr_array, documents: int) -> np.ndarray:
    """1 + log((1 + documents) / (1 + documents with the word)), as in scikit-learn."""
    return 1 + np.log((1 + documents) / (1 + np.bincount(counts.indices, minlength=counts.shape[1])))


def entropy_weight(counts: csr_array, documents: int) -> np.ndarray:
    """1 - H / log(documents), where H is the entropy of a word's spread over the documents."""
    shares = counts.data / counts.sum(axis=0, dtype=np.float64)[counts.indices]
    return 1 + np.bincount(counts.indices, shares * np.log(shares), counts.shape[1]) / np.log(documents)


WEIGHTINGS = {"tf-idf": inverse_document_frequency, "log-entropy": entropy_weight}


def lsa(
    corpus: Corpus,
    *,
    dim: int = LsaConfig.dim,
    weighting: str = LsaConfig.weighting,
    power: float = LsaConfig.power,
    seed: int = LsaConfig.seed,
) -> Embeddings:
    """Words are V S^power. The table `documents` is U S, a row for each line, and `fold_in` places new ones."""
    require_choice("weighting", weighting, WEIGHTINGS)
    require_settings(power=power)
    counts = count_terms(corpus.ids, corpus.offsets, len(corpus.vocabulary))
    filled = np.flatnonzero(np.diff(counts.indptr))  # blank lines must not change the result
    if len(filled) < 2 or len(corpus.vocabulary) < 2:
        raise InputError("LSA takes each line as a document, and needs at least two lines and two words")
    word_weights = WEIGHTINGS[weighting](counts, len(filled)).astype(np.float32)
    matrix = weigh_terms(counts, word_weights, weighting)
    _, singular, right = truncated_svd(matrix[filled], dim, seed=seed)
    tables = {
        "documents": matrix @ right,
        "word_weights": word_weights,
        "to_documents": np.where(singular > 0, singular, 1) ** -power,
        "singular_values": singular,
    }
    return Embeddings(corpus.vocabulary, right * singular**power, corpus.tokenizer, tables, {"weighting": weighting})


SPEC = CountModelSpec(lsa)
