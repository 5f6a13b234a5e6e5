"""Warm start from existing vectors: which rows are copied, which are frozen, and which the corpus never touches."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from wv_jax.errors import InputError, warn
from wv_jax.text.vocabulary import Vocabulary, Word, rank, require_tokens
from wv_jax.training.objective import PyTree
from wv_jax.vectors.embeddings import Embeddings


class WarmStart:
    """For parameters that are a NamedTuple of tables with a row for each word of `vocabulary`.

    Args:
        source: The existing vectors.
        vocabulary: The words of the new corpus.
        vector_tables: The names of the tables whose sum is a word's vector.
        freeze: The words whose vectors stay constant, or True for all words of `source`.
    """

    def __init__(
        self, source: Embeddings, vocabulary: Vocabulary, vector_tables: Sequence[str], freeze: Iterable[Word] | bool
    ) -> None:
        if "ngrams" in source.tables:
            warn("the result will have the words of init but not its n-grams, so no vectors for unseen words")
        self.source = source
        self.vector_tables = vector_tables
        self.source_tables = select_source_tables(source, vector_tables)
        self.source_rows = np.array([source.vocabulary.index.get(word, -1) for word in vocabulary])
        self.is_known = self.source_rows >= 0
        if not self.is_known.any():
            raise InputError("the corpus has no word in common with the vectors of init; check tokenizer")
        if isinstance(freeze, bool):
            self.is_frozen = self.is_known & freeze
        else:
            self.is_frozen = np.isin(self.source_rows, find_frozen_rows(source, freeze))

    def copy_rows(self, params: PyTree) -> PyTree:
        """Overwrites the rows of known words in place, and returns `params`."""
        for name, table in params._asdict().items():
            if name in self.source_tables:
                table[self.is_known] = self.source_tables[name][self.source_rows[self.is_known]]
        return params

    def get_frozen_masks(self, params: PyTree) -> PyTree:
        masked_tables = self.vector_tables if self.is_frozen.any() else ()
        return params._make(self.is_frozen if name in masked_tables else None for name in params._fields)

    def add_unseen_words(self, trained: Embeddings) -> Embeddings:
        """Appends the source's words that the corpus lacks, unchanged, and sums the counts."""
        source = self.source
        unseen_rows = np.setdiff1d(np.arange(len(source)), self.source_rows)
        counts = trained.vocabulary.counts + source.vocabulary.counts[self.source_rows] * self.is_known
        counts = np.append(counts, source.vocabulary.counts[unseen_rows])
        order = rank(counts)
        words = [*trained.words, *(source.words[row] for row in unseen_rows.tolist())]

        def join_tables(trained_table: np.ndarray, source_table: np.ndarray | None) -> np.ndarray:
            if source_table is None:
                source_table = np.zeros((len(source), *trained_table.shape[1:]), trained_table.dtype)
            return np.concatenate([trained_table, source_table[unseen_rows]])[order]

        vectors = np.where(self.is_frozen[:, None], source.vectors[self.source_rows], trained.vectors)
        return dataclasses.replace(
            trained,
            vocabulary=Vocabulary([words[i] for i in order.tolist()], counts[order], trained.vocabulary.unknown),
            vectors=join_tables(vectors, source.vectors),
            tables={name: join_tables(table, self.source_tables.get(name)) for name, table in trained.tables.items()},
        )


def select_source_tables(source: Embeddings, vector_tables: Sequence[str]) -> dict[str, np.ndarray]:
    """Returns all tables of `source` if its vectors are composed like the new model's, else only its vectors."""
    if ("input" in source.tables) == (len(vector_tables) > 1):
        tables = {"input": source.vectors, **source.tables}
    else:
        tables = {name: np.zeros_like(source.vectors) for name in vector_tables[1:]} | {"input": source.vectors}
    if "contexts" in source.metadata:  # The rows of its output table are not words.
        tables.pop("output", None)
    return tables


def find_frozen_rows(source: Embeddings, words: Iterable[Word]) -> list[int]:
    rows = {word: source.row(word) for word in require_tokens(words)}
    if missing := [word for word, row in rows.items() if row < 0]:
        raise InputError(f"cannot freeze {len(missing)} words that init lacks, such as {missing[0]!r}")
    return list(rows.values())
