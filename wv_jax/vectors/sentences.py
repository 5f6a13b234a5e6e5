"""A text's vector from a static table: the mean of its words, or their smooth inverse frequency weighting."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wv_jax.errors import InputError, require_range
from wv_jax.text.words import SpacedTokenizer, WhitespaceTokenizer, WordTokenizer, fold
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.composing import compose_known
from wv_jax.vectors.documents import count_tokens
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.encoder import Occurrences, require_texts
from wv_jax.vectors.nearest import unit

WORDS = WordTokenizer()


@dataclass(frozen=True)
class TableSpelling(SpacedTokenizer):
    """For vectors that do not say how their text was split: a chunk as written if they have it, else its words."""

    embeddings: Embeddings

    def tokenize(self, text: str) -> list[str]:
        index = self.embeddings.vocabulary.index
        if text in index:
            return [text]
        words = (text[start:end] for start, end in WORDS.offsets(text))
        return [word if word in index else self.embeddings.spellings.get(fold(word), word) for word in words]

    def shortcut(self, chunks: Any) -> Any:
        return chunks.take(np.ma.masked_all(len(chunks), int))


def token_vectors(embeddings: Embeddings, tokens: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each token's row, or -1, and its vector, which is zero if not even a part of it is known."""
    index = embeddings.vocabulary.index
    rows = np.array([index.get(token, -1) for token in tokens], int)
    vectors, missing = embeddings.take(rows), np.flatnonzero(rows < 0)
    vectors[missing] = compose_known(embeddings, [tokens[place] for place in missing.tolist()], whole=False)
    return rows, vectors


def weighted_means(
    embeddings: Embeddings, texts: Iterable[str], weigh: Callable[[np.ndarray], np.ndarray | float] = lambda _: 1
) -> np.ndarray:
    """Over the tokens that have a vector. `weigh` gives their weights from their rows."""
    tokenizer: Any = embeddings.tokenizer
    if isinstance(tokenizer, WhitespaceTokenizer):
        tokenizer = TableSpelling(embeddings)
    means = [np.empty((0, embeddings.dim), np.float32)]
    for tokens, counts in count_tokens(texts, tokenizer):
        rows, vectors = token_vectors(embeddings, tokens)
        sizes = counts @ vectors.any(axis=1).astype(np.float32)
        means.append(counts @ (vectors.T * weigh(rows)).T / np.maximum(sizes, 1)[:, None])
    return np.concatenate(means, dtype=np.float32)


def static_occurrences(embeddings: Embeddings, texts: Iterable[str]) -> list[Occurrences]:
    spanned = [(text, WORDS.offsets(text)) for text in require_texts(texts)]
    # The space tells byte-level BPE that a word starts.
    vectors = weighted_means(embeddings, [" " + text[start:end] for text, spans in spanned for start, end in spans])
    parts = np.split(vectors, np.cumsum([len(spans) for _, spans in spanned], dtype=int))
    return [Occurrences(text, spans, part) for (text, spans), part in zip(spanned, parts, strict=False)]


class Sif:
    """Smooth inverse frequency (Arora, Liang and Ma, 2017): a word of frequency p weighs a / (a + p) in the mean, and
    the direction that all texts have in common is taken out.

    That direction is the first singular vector of the texts `fit_to`, as in the paper. Without them it is the expected
    vector of a text in the training corpus, so that no text's vector depends on another's.
    """

    def __init__(self, embeddings: Embeddings, *, a: float = 1e-3, fit_to: Iterable[str] | None = None) -> None:
        require_range("a", a, 1e-12)
        counts = embeddings.vocabulary.counts
        odds = counts if counts.any() else 1 / np.arange(1, len(counts) + 1)  # Zipf's law, where a file has no counts
        frequencies = odds / odds.sum()
        self.embeddings, self.dim, self.fitted = embeddings, embeddings.dim, fit_to is not None
        self.weights = np.append(a / (a + frequencies), 1).astype(np.float32)  # row -1 is a word built from parts
        if fit_to is None:
            self.common = unit((frequencies * self.weights[:-1]).astype(np.float32) @ embeddings.vectors)
        else:
            means = weighted_means(embeddings, fit_to, self.weights.take)
            if not means.any():
                raise InputError("the texts of fit_to hold no word that the model knows")
            self.common = np.linalg.eigh(means.T @ means).eigenvectors[:, -1]

    @cached_property
    def fingerprint(self) -> str:
        return checksum([self.embeddings.fingerprint, self.weights, self.common if self.fitted else None])

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        means = weighted_means(self.embeddings, texts, self.weights.take)
        means -= np.outer(means @ self.common, self.common)
        return means

    def encode_words(self, texts: Iterable[str]) -> list[Occurrences]:
        return static_occurrences(self.embeddings, texts)
