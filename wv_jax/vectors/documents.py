"""Lines as weighted bags of words, and their place in an LSA space."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array, vstack

from wv_jax.errors import InputError
from wv_jax.text.files import PIECE_BYTES
from wv_jax.text.parallel import map_ahead
from wv_jax.text.sources import as_text, in_groups
from wv_jax.text.tokenizer import Tokenizer
from wv_jax.text.vocabulary import Vocabulary
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.encoder import require_texts


def count_terms(ids: np.ndarray, offsets: np.ndarray, words: int) -> csr_array:
    """Documents by words."""
    ones, ends = np.ones(len(ids), np.int32), offsets.astype(np.int32 if len(ids) < 2**31 else np.int64)
    by_word = csr_array((ones, ids, ends), (len(offsets) - 1, words)).tocsc()  # sorts by counting
    by_word.sum_duplicates()
    return by_word.tocsr()


def count_tokens(texts: Iterable[str], tokenizer: Tokenizer) -> Iterator[tuple[list[str], csr_array]]:
    """For some texts at a time: their distinct tokens, and the texts by those tokens, with an entry for each use."""

    def count(some: list[str]) -> tuple[list[str], csr_array]:
        lines = [text.replace("\n", " ") for text in some]
        tokens, codes, ends = tokenizer.tokenize_lines(as_text(lines))
        return tokens, csr_array((np.ones(len(codes), np.float32), codes, np.append(0, ends)), (len(some), len(tokens)))

    return map_ahead(count, in_groups(require_texts(texts), str, PIECE_BYTES))


def vocabulary_of(texts: Iterable[str], tokenizer: Tokenizer) -> Vocabulary:
    return Vocabulary(dict.fromkeys(token for tokens, _ in count_tokens(texts, tokenizer) for token in tokens))


def count_texts(texts: Iterable[str], tokenizer: Tokenizer, vocabulary: Vocabulary) -> csr_array:
    """Texts by the words of a vocabulary."""
    parts = [csr_array((0, len(vocabulary)), dtype=np.int32)]
    for tokens, counts in count_tokens(texts, tokenizer):
        ids = vocabulary.encode(tokens)[counts.indices]
        parts.append(count_terms(ids[ids >= 0], np.append(0, np.cumsum(ids >= 0))[counts.indptr], len(vocabulary)))
    return vstack(parts, "csr")


def weigh_terms(counts: csr_array, word_weights: np.ndarray, weighting: str) -> csr_array:
    """Each count, or its log for `log-entropy`, times its word's weight; then each document at unit length."""
    values = counts.data.astype(np.float32)
    values = (np.log1p(values) if weighting == "log-entropy" else values) * word_weights[counts.indices]
    lengths = np.sqrt(csr_array((values**2, counts.indices, counts.indptr), counts.shape).sum(axis=1))
    values /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(counts.indptr))
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def fold_in(lsa: Embeddings, texts: Iterable[str]) -> np.ndarray:
    """A row for each new text, in the space of `lsa.tables["documents"]`."""
    if "word_weights" not in lsa.tables:
        raise InputError("folding in needs vectors from --model lsa, saved as .wv")
    counts = count_texts(texts, lsa.tokenizer, lsa.vocabulary)
    weighted = weigh_terms(counts, lsa.tables["word_weights"], lsa.metadata["weighting"])
    return weighted @ lsa.vectors * lsa.tables["to_documents"]
