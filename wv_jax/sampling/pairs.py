"""Samples explicit (word, context) pairs, each with its own negative samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wv_jax.losses.word2vec import Params
from wv_jax.sampling.frequencies import AliasTable, draw_negatives, draw_seed, make_key
from wv_jax.training.objective import Batch, Stack, into_steps


@dataclass(frozen=True)
class PairSampler:
    """Called with a random generator, yields one epoch. A batch's data is each pair's weight: 1, or 0 for padding."""

    word_ids: np.ndarray
    context_ids: np.ndarray
    noise_table: AliasTable
    negatives_per_pair: int
    pairs_per_step: int
    pairs_per_stack: int

    def __call__(self, rng: np.random.Generator) -> Iterator[Stack]:
        pair_count = len(self.word_ids)
        for pairs in np.array_split(rng.permutation(pair_count), math.ceil(pair_count / self.pairs_per_stack)):
            shape = (len(pairs), self.negatives_per_pair)
            negative_ids = draw_negatives(make_key(draw_seed(rng)), self.noise_table, shape)
            ids = Params(self.word_ids[pairs], np.column_stack([self.context_ids[pairs], negative_ids]))
            batches = into_steps(Batch(ids, np.ones(len(pairs), np.float32)), self.pairs_per_step)
            yield Stack(batches, len(pairs), len(pairs) / pair_count)
