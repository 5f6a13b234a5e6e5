"""Finding a list's words among the vectors, whatever their letter case."""

from collections.abc import Iterable, Sequence

import numpy as np

from wv_jax.settings import require_settings
from wv_jax.text.tokenizer import splits_words
from wv_jax.text.vocabulary import require_tokens
from wv_jax.text.words import fold
from wv_jax.vectors.composing import compose_known
from wv_jax.vectors.embeddings import Embeddings


def caseless_rows(embeddings: Embeddings, top: int | None = None) -> dict[str, int]:
    """A word stands for its most frequent spelling among the `top` rows."""
    require_settings(top=top)
    words = embeddings.words[:top]
    if splits_words(tokenizer := embeddings.tokenizer):
        words = tuple(tokenizer.whole_word(token) or token + "\0" for token in words)  # no word finds a mere part
    return {fold(words[row]): row for row in reversed(range(len(words)))}


def word_vectors(embeddings: Embeddings, words: Sequence[str], top: int | None) -> tuple[np.ndarray, np.ndarray]:
    """A vector for each word, zero if it has none, and which ones have. Without `top`, parts may make one up."""
    index = caseless_rows(embeddings, top)
    rows = np.array([index.get(fold(word), -1) for word in words], int)
    found = rows >= 0
    vectors = embeddings.take(rows) * found[:, None]
    if top is None:
        missing = np.flatnonzero(~found)
        vectors[missing] = compose_known(embeddings, [words[place] for place in missing.tolist()])
        found[missing] = vectors[missing].any(axis=1)
    return vectors, found


def find_rows(embeddings: Embeddings, words: Iterable[str]) -> dict[str, int]:
    """The rows of the words that have one: as written if possible, else in another case."""
    rows = {word: embeddings.row(word) for word in require_tokens(words)}
    if -1 in rows.values():
        index = caseless_rows(embeddings)
        rows = {word: row if row >= 0 else index.get(fold(word), -1) for word, row in rows.items()}
    return {word: row for word, row in rows.items() if row >= 0}
