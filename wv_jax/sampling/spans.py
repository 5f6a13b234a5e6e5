"""Reads a corpus in shuffled spans, as chunks of one length."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np

from wv_jax.text.corpus import Corpus
from wv_jax.text.ngrams import compute_segment_indices
from wv_jax.training.padding import pad_rows, round_up_to_power_of_two

SPAN_LENGTH = 2048  # Consecutive tokens, extended to the end of a line.
MAX_SPAN_LENGTH = 1 << 14  # A longer line is split, as word2vec splits at 1,000 tokens and gensim at 10,000.


class Tokens(NamedTuple):
    """Word ids, and each one's line number. Line numbers start at 1, and 0 marks padding."""

    ids: np.ndarray | jax.Array
    lines: np.ndarray | jax.Array


def find_span_edges(offsets: np.ndarray) -> np.ndarray:
    candidates = np.arange(0, offsets[-1], SPAN_LENGTH)
    next_line_starts = offsets[np.searchsorted(offsets, candidates)]
    splits = candidates[(next_line_starts - candidates > MAX_SPAN_LENGTH) & (candidates % MAX_SPAN_LENGTH == 0)]
    return np.unique(np.concatenate([next_line_starts, splits, offsets[-1:]]))


class SpanReader:
    """Only one chunk is in memory at a time, so the corpus may be a memory-mapped file of any size.

    Attributes:
        chunk_length: The padded length of every chunk.
    """

    def __init__(self, corpus: Corpus, tokens_per_chunk: int) -> None:
        self.ids = np.asarray(corpus.ids)
        self.offsets = np.asarray(corpus.offsets)
        self.edges = find_span_edges(self.offsets)
        longest_span = int(np.diff(self.edges).max())
        self.chunk_length = round_up_to_power_of_two(max(min(tokens_per_chunk, len(self.ids)), longest_span))

    def read_epoch(self, rng: np.random.Generator) -> Iterator[tuple[Tokens, int]]:
        """Yields every token once, as chunks and their lengths without padding."""
        spans = rng.permutation(len(self.edges) - 1)
        cumulative_lengths = np.append(0, np.diff(self.edges)[spans].cumsum())
        start = 0
        while start < len(spans):
            end = int(np.searchsorted(cumulative_lengths, cumulative_lengths[start] + self.chunk_length, "right")) - 1
            yield self.read_spans(spans[start:end]), int(cumulative_lengths[end] - cumulative_lengths[start])
            start = end

    def read_spans(self, spans: np.ndarray) -> Tokens:
        starts = self.edges[spans]
        ends = self.edges[spans + 1]
        ids = np.concatenate([self.ids[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)])

        first_lines = np.searchsorted(self.offsets, starts, "right") - 1
        line_spans, line_ranks = compute_segment_indices(np.searchsorted(self.offsets, ends) - first_lines)
        lines = first_lines[line_spans] + line_ranks
        line_starts = np.maximum(self.offsets[lines], starts[line_spans])
        line_ends = np.minimum(self.offsets[lines + 1], ends[line_spans])
        line_numbers = np.repeat(np.arange(1, len(lines) + 1, dtype=np.int32), line_ends - line_starts)
        return Tokens(pad_rows(ids, self.chunk_length), pad_rows(line_numbers, self.chunk_length))
