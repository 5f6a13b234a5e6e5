"""Vectors for words that have no row, from their subwords or their character n-grams."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from wv_jax.errors import warn
from wv_jax.text.ngrams import Ngrams, compute_segment_indices
from wv_jax.text.tokenizer import splits_words

if TYPE_CHECKING:
    from wv_jax.vectors.embeddings import Embeddings


def compose(embeddings: Embeddings, word: str) -> np.ndarray | None:
    """None if the model knows whole words only."""
    if not word.strip() or not (splits_words(embeddings.tokenizer) or "ngrams" in embeddings.tables):
        return None
    if (vector := compose_known(embeddings, [word])[0]).any():
        return vector
    warn(f"no part of {word!r} was seen in training, so it gets the mean of all vectors")
    return embeddings.vectors.mean(axis=0)


def compose_known(embeddings: Embeddings, words: Sequence[str], whole: bool = True) -> np.ndarray:
    """For each word, the mean of its parts that were trained, or zero. Unless `whole`, these are tokens already."""
    tokenizer, index = embeddings.tokenizer, embeddings.vocabulary.index
    if whole and splits_words(tokenizer):
        parts = [[index[piece] for piece in tokenizer.split_word(word, index)] for word in words]
        rows, sizes = np.fromiter(itertools.chain(*parts), int), np.fromiter(map(len, parts), int)
        return mean_of_parts(rows, sizes, embeddings.vectors)
    if "ngrams" not in embeddings.tables:
        return np.zeros((len(words), embeddings.dim), np.float32)
    tokens = [" ".join(tokenizer.tokenize(word)) or word for word in words] if whole else words
    rows, sizes = Ngrams(**embeddings.metadata["ngrams"]).hash(tokens)
    if (stored := embeddings.tables.get("buckets")) is not None:  # those that have a row, in order
        places = np.searchsorted(stored, rows)
        trained = places < np.searchsorted(stored, rows, "right")
        rows, sizes = places[trained], np.bincount(compute_segment_indices(sizes)[0][trained], minlength=len(sizes))
    return mean_of_parts(rows, sizes, embeddings.tables["ngrams"])


def mean_of_parts(rows: np.ndarray, sizes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each word, the mean of its `sizes` rows of the table, which `rows` lists end to end."""
    if len(sizes) == 1:
        return table[rows].sum(axis=0, keepdims=True) / max(len(rows), 1)
    from scipy.sparse import csr_array  # slow to import, so a query does without it

    weights = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    return csr_array((weights, rows, np.append(0, sizes.cumsum())), (len(sizes), len(table))) @ table
