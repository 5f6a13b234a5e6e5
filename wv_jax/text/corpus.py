"""Text as flat arrays of token ids."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from wv_jax.errors import InputError
from wv_jax.text.arrow import number_sequences
from wv_jax.text.files import PathLike
from wv_jax.text.parallel import map_ahead
from wv_jax.text.registry import load_tokenizer
from wv_jax.text.sources import Source, name_of, read_source
from wv_jax.text.spool import Spool
from wv_jax.text.tokenizer import Tokenizer, Tokens
from wv_jax.text.vocabulary import Vocabulary
from wv_jax.text.words import WhitespaceTokenizer, WordTokenizer, is_mostly_unspaced

LINES_PER_CHUNK = 1 << 16


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Line `i` is `ids[offsets[i]:offsets[i + 1]]`. Words outside the vocabulary are gone, and the rest close up.

    >>> corpus = Corpus.read(["The cat sat.", "The dog sat."], min_count=2)
    >>> corpus.vocabulary.words, corpus.ids.tolist(), corpus.offsets.tolist(), corpus.tokens_read
    (('the', 'sat'), [0, 1, 0, 1], [0, 2, 4], 6)
    """

    vocabulary: Vocabulary
    ids: np.ndarray
    offsets: np.ndarray
    tokenizer: Tokenizer
    tokens_read: int

    @classmethod
    def read(
        cls,
        source: Source,
        known: Container[str] = (),
        pool: Callable[[list[str], np.ndarray], tuple[list[str], np.ndarray]] | None = None,
        *,
        tokenizer: PathLike | Tokenizer = "words",
        min_count: int = 5,
        max_vocab: int | None = None,
        unknown: str | None = None,
        encoding: str = "utf-8",
    ) -> Corpus:
        """Read the source once. Token lists and id lists are taken as they are, whatever the tokenizer.

        Words that are `known` stay however rare they are. Where the source is one share of a text, `pool` turns
        its words and counts into those of the whole.
        """
        name = name_of(source)
        tokenizer, pieces = tokenize_source(source, load_tokenizer(tokenizer), encoding)
        draft = Draft(pieces)
        pa.default_memory_pool().release_unused()  # Otherwise Arrow keeps the tokenizer's buffers during training.
        if not draft.counts.any():
            raise InputError(f"{name} holds no words")
        if isinstance(tokenizer, WordTokenizer) and is_mostly_unspaced(draft.words, draft.counts):
            raise InputError(
                f"{name} is mostly in a script without spaces between words, such as Thai, Lao or Khmer: "
                "use a subword tokenizer (`wv tokenizer train`), or --tokenizer whitespace if it is segmented"
            )
        words, counts = pool(draft.words, draft.counts) if pool else (draft.words, draft.counts)
        if counts.max() < min_count and not known:
            raise InputError(
                f"no word in {name} reaches the minimum count of {min_count}: the most frequent has a count of "
                f"{counts.max()}; lower --min-count or bring more text"
            )
        vocabulary = Vocabulary.from_counts(
            words, counts, min_count=min_count, max_vocab=max_vocab, unknown=unknown, known=known
        )
        return cls(vocabulary, *draft.renumber(vocabulary), tokenizer, int(draft.counts.sum()))

    @cached_property
    def max_line_length(self) -> int:
        """The number of tokens in the longest line."""
        starts = range(0, len(self.offsets) - 1, LINES_PER_CHUNK)
        return max(int(np.diff(self.offsets[start : start + LINES_PER_CHUNK + 1]).max()) for start in starts)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.ids[start:end] for start, end in itertools.pairwise(self.offsets))

    def __repr__(self) -> str:
        return f"Corpus({len(self.ids):,} tokens, {len(self.offsets) - 1:,} lines, {len(self.vocabulary):,} words)"


class Draft:
    """The first pass: every token, numbered in order of appearance, since ranks are not yet known."""

    def __init__(self, pieces: Iterable[Tokens]) -> None:
        numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        counts = np.zeros(0, np.int64)
        self.ids, self.ends = Spool(np.int32), Spool(np.int64)
        self.id_lengths, self.end_lengths = [], []
        for distinct, codes, ends in pieces:
            numbered = np.fromiter(map(numbers.__getitem__, distinct), np.int32, len(distinct))
            if len(numbers) > len(counts):
                counts = np.pad(counts, (0, len(numbers)))
            np.add.at(counts, numbered, np.bincount(codes, minlength=len(distinct)))
            self.ids.extend(numbered.take(codes))
            self.ends.extend(ends)
            self.id_lengths.append(len(codes))
            self.end_lengths.append(len(ends))
        self.words, self.counts = list(numbers), counts[: len(numbers)]

    def renumber(self, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
        ranks = vocabulary.encode(self.words)
        ids, offsets = Spool(np.int32), Spool(np.int64)
        offsets.extend([0])
        for numbers, ends in zip(self.ids.drain(self.id_lengths), self.ends.drain(self.end_lengths), strict=True):
            ranked = ranks.take(numbers)
            dropped = ranked < 0
            offsets.extend(ids.length + ends - np.searchsorted(np.flatnonzero(dropped), ends))
            ids.extend(ranked[~dropped])
        return ids.finish(), offsets.finish()


def tokenize_source(source: Source, tokenizer: Tokenizer, encoding: str) -> tuple[Tokenizer, Iterator[Tokens]]:
    """The tokenizer that describes the tokens, and the tokens."""
    is_text, pieces = read_source(source, encoding)
    if is_text:
        return tokenizer, map_ahead(tokenizer.tokenize_lines, pieces)
    return WhitespaceTokenizer(), map(number_sequences, pieces)


def require_contexts(corpus: Corpus) -> None:
    """Raises `InputError` unless some word of `corpus` has another in its context."""
    if len(corpus.vocabulary) < 2:
        raise InputError(f"the vocabulary is the one word {corpus.vocabulary.words[0]!r}; training needs two")
    if corpus.max_line_length < 2:
        raise InputError(
            "every line is at most one word long (not counting words below min_count), "
            "and a line ends a context; put a sentence or a paragraph on each line"
        )


def oov_rate(
    source: Source, vocabulary: Vocabulary, tokenizer: PathLike | Tokenizer = "words", encoding: str = "utf-8"
) -> float:
    """The share of a text's tokens that the vocabulary lacks."""
    missing = total = 0
    for distinct, codes, _ in tokenize_source(source, load_tokenizer(tokenizer), encoding)[1]:
        missing += int(np.array([word not in vocabulary for word in distinct], bool)[codes].sum())
        total += len(codes)
    return missing / max(total, 1)
