"""Word vectors and the questions that they answer."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from wv_jax.errors import InputError, UnknownWordError, require_range, warn
from wv_jax.text.files import PathLike
from wv_jax.text.tokenizer import Tokenizer, splits_words
from wv_jax.text.vocabulary import Vocabulary, Word, read_only, require_tokens
from wv_jax.text.words import WhitespaceTokenizer, fold
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.composing import compose
from wv_jax.vectors.encoder import Occurrences
from wv_jax.vectors.nearest import lengths, nearest_rows, unit

Term = Word | np.ndarray
Neighbors = list[tuple[str, float]]

SUGGEST_AMONG = 200_000  # frequent words searched for a close spelling


@dataclass(frozen=True, eq=False, repr=False)
class Embeddings:
    """A vocabulary, its matrix and its tokenizer. `tables` holds further arrays, such as `output`.

    >>> pets = Embeddings(Vocabulary(["cat", "dog", "car"]), np.array([[4, 3], [3, 4], [0, -1]]))
    >>> [(word, round(cosine, 2)) for word, cosine in pets.nearest("cat")]
    [('dog', 0.96), ('car', -0.6)]
    """

    kind: ClassVar[str] = "embeddings"
    vocabulary: Vocabulary
    vectors: np.ndarray
    tokenizer: Tokenizer = field(default_factory=WhitespaceTokenizer)
    tables: Mapping[str, np.ndarray] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vectors = self._checked_vectors()
        if vectors.ndim != 2 or vectors.shape[0] != len(self.vocabulary) or 0 in vectors.shape:
            raise InputError(f"{len(self.vocabulary):,} words cannot have vectors of shape {vectors.shape}")
        tables = {name: read_only(np.asarray(table)) for name, table in self.tables.items()}
        vars(self).update(
            vectors=vectors, tables=MappingProxyType(tables), metadata=MappingProxyType(dict(self.metadata))
        )

    @property
    def words(self) -> tuple[str, ...]:
        return self.vocabulary.words

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @cached_property
    def lengths(self) -> np.ndarray:
        return read_only(lengths(self.vectors))

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """For each word in folded case, its most frequent spelling."""
        return MappingProxyType({fold(word): word for word in reversed(self.words)})

    @cached_property
    def fingerprint(self) -> str:
        used = [table for name, table in sorted(self.tables.items()) if name != "output"]
        return checksum(["\n".join(self.words), self.tokenizer.to_json(), self.vectors, *used])

    def row(self, word: Word) -> int:
        """The word's row, as written or as the tokenizer normalises it; -1 if it has none."""
        word, index = str(word), self.vocabulary.index
        if splits_words(self.tokenizer):  # inside a text, byte-level BPE spells `the` as `Ġthe`
            tokens = self.tokenizer.tokenize(" " + word)
            if len(tokens) == 1 and tokens[0] in index:
                return index[tokens[0]]
            return index.get(word, -1) if self.tokenizer.tokenize(word) != [word] else -1
        if word in index:
            return index[word]
        tokens = self.tokenizer.tokenize(word)
        return index.get(tokens[0], -1) if len(tokens) == 1 else -1

    def __contains__(self, word: Word) -> bool:
        return self.row(word) >= 0

    def __getitem__(self, word: Word) -> np.ndarray:
        """The word's row or, in a model of subwords, the mean of its parts."""
        if (vector := self.get(word)) is None:
            raise UnknownWordError(self._explain_unknown(str(word)))
        return vector

    def get(self, word: Word) -> np.ndarray | None:
        row = self.row(word)
        return read_only(self.take([row]))[0] if row >= 0 else compose(self, str(word))

    def take(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """The vectors with these row numbers."""
        return self.vectors[np.asarray(rows, int)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} words, {self.dim} dimensions)"

    def lookup(self, words: Iterable[Word]) -> np.ndarray:
        """One row for each word."""
        return np.array([self[word] for word in require_tokens(words)], np.float32).reshape(-1, self.dim)

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """A row for each text: the mean of its words' vectors or, under LSA, the text folded in."""
        from wv_jax.vectors import documents, sentences  # they build on this class

        return (documents.fold_in if "word_weights" in self.tables else sentences.weighted_means)(self, texts)

    def encode_words(self, texts: Iterable[str]) -> list[Occurrences]:
        """Each text's words with their vectors, which are zero for those that are unknown."""
        from wv_jax.vectors import sentences

        return sentences.static_occurrences(self, texts)

    def cosine(self, first: Word, second: Word) -> float:
        return float(unit(self[first]) @ unit(self[second]))

    def nearest(self, query: Term, k: int = 10, **options: Any) -> Neighbors:
        """The `k` words of highest cosine to a vector, or to a word (itself left out)."""
        return self.query([query], k=k, **options)

    def nearest_batch(self, queries: Iterable[Term], k: int = 10, **options: Any) -> list[Neighbors]:
        """`nearest` for many words or vectors, in one matrix product."""
        return self._answer([[query] for query in require_tokens(queries)], [1], k, **options)

    def analogy(self, a: Term, b: Term, c: Term, k: int = 10, **options: Any) -> Neighbors:
        """`a` is to `b` as `c` is to what? The options are those of `query`."""
        return self.query([b, c], [a], k, **options)

    def analogy_batch(self, questions: Iterable[Sequence[Term]], k: int = 10, **options: Any) -> list[Neighbors]:
        """`analogy` for many (a, b, c)."""
        return self._answer([[b, c, a] for a, b, c in map(require_tokens, questions)], [1, 1, -1], k, **options)

    def query(self, positive: Iterable[Term], negative: Iterable[Term] = (), k: int = 10, **options: Any) -> Neighbors:
        """The words nearest to some terms and furthest from others, each taken at unit length.

        `method` is `add` (3CosAdd) or `mul` (3CosMul). `keep_inputs` lets the terms answer, and `among` lists the
        only words that may.
        """
        positive, negative = list(require_tokens(positive)), list(require_tokens(negative))
        if not positive + negative:
            raise InputError("a query needs at least one word")
        return self._answer([positive + negative], [1] * len(positive) + [-1] * len(negative), k, **options)[0]

    def odd_one_out(self, words: Iterable[Word]) -> Word:
        """The word with the lowest cosine to the mean of all."""
        words = list(require_tokens(words))
        require_range("the number of words", len(words), 3)
        vectors = unit(self.lookup(words))
        return words[int(np.argmin(vectors @ vectors.mean(axis=0)))]

    def transformed(self, linear: Callable[[np.ndarray], np.ndarray]) -> Embeddings:
        """The same words under a linear map. Of the tables, only those that compose unknown words still hold."""
        tables = {n: linear(t) if n == "ngrams" else t for n, t in self.tables.items() if n in ("ngrams", "buckets")}
        return Embeddings(self.vocabulary, linear(self.vectors), self.tokenizer, tables, self.metadata)

    def save(self, path: PathLike, *, header: bool = True) -> None:
        """Write `.wv` (native), `.bin` (word2vec binary), `.txt` or `.vec` (text), or `.tsv` (the projector's)."""
        from wv_jax.vectors.formats import save  # the formats build on this class

        save(self, path, header)

    def _checked_vectors(self) -> Any:
        return read_only(np.asarray(self.vectors, np.float32))

    def _answer(
        self,
        queries: list[list[Term]],
        signs: list[int],
        k: int,
        *,
        method: str = "add",
        keep_inputs: bool = False,
        among: Iterable[Word] | None = None,
    ) -> list[Neighbors]:
        require_range("k", k, 1)
        terms = [[self[t] if isinstance(t, Word) else self._require_vector(t) for t in query] for query in queries]
        vectors, row_lengths, rows = self.vectors, self.lengths, None
        if among is not None:
            candidates = {word: self.row(word) for word in require_tokens(among)}
            rows = np.array(sorted(set(candidates.values()) - {-1}), int)
            if not len(rows):
                raise InputError("none of the candidate words is in the vocabulary")
            if unknown := [str(word) for word, row in candidates.items() if row < 0]:
                warn(f"{len(unknown)} of the candidates are not in the vocabulary: {', '.join(unknown[:10])}")
            vectors, row_lengths = vectors[rows], row_lengths[rows]
        units = unit(np.array(terms, float).reshape(-1, len(signs), self.dim))
        found, scores = nearest_rows(vectors, row_lengths, units, signs, method, k + len(signs))
        inputs = [{self.row(t) for t in query if isinstance(t, Word) and not keep_inputs} for query in queries]
        return [
            [(self.words[row], score) for row, score in zip(*answer, strict=True) if row not in own][:k]
            for own, *answer in zip(
                inputs, (found if rows is None else rows[found]).tolist(), scores.tolist(), strict=True
            )
        ]

    def _require_vector(self, query: Any) -> np.ndarray:
        vector = np.asarray(query)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "fiu" or not np.isfinite(vector).all():
            raise InputError(f"a query is one word or one vector of {self.dim} finite numbers")
        return vector

    def _explain_unknown(self, word: str) -> str:
        message = f"{word!r} is not in the vocabulary"
        tokens = self.tokenizer.tokenize(word)
        if len(tokens) > 1:
            return f"{message}: it splits into {', '.join(map(repr, tokens[:8]))}"
        spellings = {known.lower(): known for known in reversed(self.words[:SUGGEST_AMONG])}
        close = [spellings[match] for match in difflib.get_close_matches(word.lower(), spellings, 5, 0.7)]
        return f"{message}; close spellings: {', '.join(close)}" if close else message
