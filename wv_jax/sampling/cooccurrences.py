"""Samples the nonzero entries of a co-occurrence matrix, in bundles that share their word."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from wv_jax.losses.glove import WEIGHT_EXPONENT, CooccurrenceBatch, GloveParams
from wv_jax.text.ngrams import compute_segment_indices
from wv_jax.training.config import compute_items_per_step
from wv_jax.training.objective import Batch, Stack, into_steps

BUNDLE_SIZE = 16
MIN_SAMPLING_PROBABILITY = 0.2


class CooccurrenceSampler:
    """Called with a random generator, yields the stacks of one epoch.

    Args:
        counts: The co-occurrence matrix.
        x_max: The count from which a pair has full weight in the loss.
        thinning: A bundle whose weight is below this is sampled in proportion to its weight. 0 visits all.
        batch_size: The maximum number of pairs in a step.
        pairs_per_stack: The maximum number of pairs in a stack.
        word_count: The number of corpus words that an epoch covers.
    """

    def __init__(
        self,
        counts: csr_array,
        *,
        x_max: float,
        thinning: float,
        batch_size: int,
        pairs_per_stack: int,
        word_count: int,
    ) -> None:
        words, ranks = compute_segment_indices(-(-np.diff(counts.indptr) // BUNDLE_SIZE))
        self.counts = counts
        self.words = words.astype(np.int32)
        self.starts = counts.indptr[words] + ranks * BUNDLE_SIZE
        self.lengths = np.diff(self.starts, append=counts.nnz)
        weights = (np.add.reduceat(counts.data, self.starts) / self.lengths / x_max) ** WEIGHT_EXPONENT
        self.probabilities = np.clip(weights / max(thinning, 1e-30), MIN_SAMPLING_PROBABILITY, 1).astype(np.float32)
        self.bundles_per_step = compute_items_per_step(batch_size, self.lengths @ self.probabilities, BUNDLE_SIZE)
        self.pairs_per_stack = pairs_per_stack
        self.word_count = word_count

    def __call__(self, rng: np.random.Generator) -> Iterator[Stack]:
        is_sampled = rng.random(len(self.probabilities), np.float32) < self.probabilities
        sampled = rng.permutation(np.flatnonzero(is_sampled))
        for bundles in np.array_split(sampled, len(sampled) * BUNDLE_SIZE // self.pairs_per_stack + 1):
            share = len(bundles) / max(len(sampled), 1)
            batches = into_steps(self.read_bundles(bundles), self.bundles_per_step)
            yield Stack(batches, round(share * self.word_count), share)

    def read_bundles(self, bundles: np.ndarray) -> Batch:
        words = self.words[bundles]
        entries = self.starts[bundles, None] + np.arange(BUNDLE_SIZE)
        contexts = self.counts.indices.take(entries, mode="clip")
        counts = self.counts.data.take(entries, mode="clip").astype(np.float32)
        counts *= np.arange(BUNDLE_SIZE) < self.lengths[bundles, None]
        data = CooccurrenceBatch(counts, 1 / self.probabilities[bundles])
        return Batch(GloveParams(words, contexts, words, contexts), data)
