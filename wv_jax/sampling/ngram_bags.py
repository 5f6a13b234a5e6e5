"""Replaces each input token of a block sampler with the rows of its word and of its character n-grams."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from wv_jax.nn.input_encoders import NgramBags
from wv_jax.sampling.blocks import BlockSampler
from wv_jax.sampling.frequencies import draw_seed, make_key
from wv_jax.text.ngrams import Ngrams, compute_segment_indices
from wv_jax.text.vocabulary import Vocabulary, rank
from wv_jax.training.objective import Batch, Stack, take_rows
from wv_jax.training.padding import pad_table, round_up_to_power_of_two

MAX_NGRAMS_PER_WORD = 127  # A longer word, over 33 letters by default, is trained on an even sample of its n-grams.
WORDS_PER_CHUNK = 1 << 14
GROUP_SIZE = 4
CAPACITY_STANDARD_DEVIATIONS = 3
STACK_SPLIT_COUNT = 8


class BagIndex(NamedTuple):
    """The input rows of each word. Rows are sorted by frequency, and only buckets that occur have one.

    Attributes:
        rows: For each word in turn, its own row and then those of its n-grams.
        sizes: The number of rows of each word, shape [vocabulary_size].
        buckets: The hash buckets that occur, in ascending order.
        bucket_rows: The row of each of them.
    """

    rows: np.ndarray
    sizes: np.ndarray
    buckets: np.ndarray
    bucket_rows: np.ndarray

    @property
    def row_count(self) -> int:
        return len(self.sizes) + len(self.buckets)


class GroupTable(NamedTuple):
    """`BagIndex.rows` in groups of shape [group_count, GROUP_SIZE], with -1 for padding, and each word's groups."""

    rows: np.ndarray
    starts: np.ndarray
    counts: np.ndarray


def hash_ngrams(words: tuple[str, ...], ngrams: Ngrams) -> tuple[np.ndarray, np.ndarray]:
    """Returns the concatenated buckets of `words`, at most MAX_NGRAMS_PER_WORD each, and their numbers."""
    buckets, sizes = ngrams.hash(words)
    kept_sizes = np.minimum(sizes, MAX_NGRAMS_PER_WORD)
    word_indices, ranks = compute_segment_indices(kept_sizes)
    starts = sizes.cumsum() - sizes
    return buckets[starts[word_indices] + ranks * sizes[word_indices] // kept_sizes[word_indices]], kept_sizes


def build_bag_index(vocabulary: Vocabulary, ngrams: Ngrams) -> BagIndex:
    starts = range(0, len(vocabulary), WORDS_PER_CHUNK)
    chunks = [hash_ngrams(vocabulary.words[start : start + WORDS_PER_CHUNK], ngrams) for start in starts]
    hashes, ngram_counts = map(np.concatenate, zip(*chunks, strict=True))
    buckets, bucket_indices = np.unique(hashes, return_inverse=True)
    word_count = len(vocabulary)
    unsorted_rows = np.insert(bucket_indices + word_count, ngram_counts.cumsum() - ngram_counts, np.arange(word_count))
    row_counts = np.bincount(unsorted_rows, np.repeat(vocabulary.counts, ngram_counts + 1))
    row_ranks = np.argsort(rank(row_counts)).astype(np.int32)
    return BagIndex(row_ranks[unsorted_rows], ngram_counts + 1, buckets, row_ranks[word_count:])


def build_group_table(index: BagIndex) -> GroupTable:
    counts = -(-index.sizes // GROUP_SIZE)
    starts = counts.cumsum() - counts
    rows = np.full((counts.sum(), GROUP_SIZE), -1, np.int32)
    word_indices, ranks = compute_segment_indices(index.sizes)
    rows.reshape(-1)[starts[word_indices] * GROUP_SIZE + ranks] = index.rows
    return GroupTable(rows, starts.astype(np.int32), counts.astype(np.int32))


def compute_group_capacity(group_counts: np.ndarray, kept_counts: np.ndarray, token_count: int, fraction: float) -> int:
    """Estimates an upper bound on `fraction` of the groups of the distinct words among `token_count` tokens."""
    probabilities = 1 - (1 - kept_counts / kept_counts.sum()) ** token_count
    mean = probabilities @ group_counts
    deviation = math.sqrt((probabilities * (1 - probabilities)) @ group_counts**2)
    min_capacity = min(token_count, len(group_counts))  # Every distinct word needs a group.
    capacity = max(math.ceil(fraction * mean + CAPACITY_STANDARD_DEVIATIONS * deviation), min_capacity)
    multiple = max(round_up_to_power_of_two(capacity) // 32, 1)
    return -(-capacity // multiple) * multiple


def expand_batch(key: jax.Array, batch: Batch, table: GroupTable, capacity: int) -> Batch:
    """Lists the groups of the batch's distinct words. If they exceed `capacity`, each word uses a random sample."""
    token_ids = batch.ids.input
    words, token_words = jnp.unique(token_ids, return_inverse=True, size=token_ids.size, fill_value=-1)
    is_word = words >= 0
    words = jnp.maximum(words, 0)
    full_counts = jnp.where(is_word, take_rows(table.counts, words), 0)
    kept_fraction = jnp.minimum((capacity - is_word.sum()) / jnp.maximum(full_counts.sum() - is_word.sum(), 1), 1)
    counts = jnp.where(is_word, 1 + ((full_counts - 1) * kept_fraction).astype(jnp.int32), 0)

    ends = jnp.cumsum(counts)
    group_words = jnp.repeat(jnp.arange(len(words), dtype=jnp.int32), counts, total_repeat_length=capacity)
    ranks = jnp.arange(capacity) - (ends - counts)[group_words]
    phases = (jax.random.uniform(key, words.shape, jnp.float32) * full_counts).astype(jnp.int32)
    sampled_ranks = (ranks * full_counts[group_words] + phases[group_words]) // jnp.maximum(counts[group_words], 1)
    rows = jnp.take(table.rows, take_rows(table.starts, words)[group_words] + sampled_ranks, axis=0, mode="clip")
    is_row = (rows >= 0) & (jnp.arange(capacity) < ends[-1])[:, None]
    sizes = jax.ops.segment_sum(is_row.sum(axis=1, dtype=jnp.float32), group_words, len(words))
    weights = is_row / jnp.maximum(sizes[group_words], 1)[:, None]
    bags = NgramBags(weights, group_words, token_words.reshape(token_ids.shape), batch.data)
    return Batch(batch.ids._replace(input=jnp.where(is_row, rows, 0)), bags)


@functools.partial(jax.jit, static_argnames=("length", "capacity"))
def expand_batches(
    seed: jax.Array, batches: Batch, start: jax.Array, table: GroupTable, length: int, capacity: int
) -> Batch:
    """Applies `expand_batch` to `length` batches from `start`. Batches past the end are padding."""
    indices = start + jnp.arange(length)
    selected = jax.tree.map(lambda array: array.at[indices].get(mode="fill", fill_value=0), batches)
    keys = jax.random.split(make_key(seed), length)
    return jax.vmap(functools.partial(expand_batch, table=table, capacity=capacity))(keys, selected)


class NgramSampler:
    """Called with a random generator, yields the stacks of `blocks` with `NgramBags` as their data.

    Args:
        blocks: The sampler of tokens.
        index: The rows of each word.
        kept_counts: Each word's expected count after subsampling, shape [vocabulary_size].
        fraction: About what fraction of its rows a word uses in a step. They are drawn anew in each step.
    """

    def __init__(self, blocks: BlockSampler, index: BagIndex, kept_counts: np.ndarray, fraction: float = 1) -> None:
        table = build_group_table(index)
        tokens_per_step = blocks.layout.blocks_per_step * (blocks.layout.block_size + 2 * blocks.layout.margin)
        self.blocks = blocks
        self.capacity = compute_group_capacity(table.counts, kept_counts, tokens_per_step, fraction)
        self.table = jax.device_put(jax.tree.map(pad_table, table))

    def __call__(self, rng: np.random.Generator) -> Iterator[Stack]:
        for stack in self.blocks(rng):
            assert stack.steps is not None
            # Expanded batches are much larger, so a stack is split, and its padding is skipped.
            length = -(-len(stack.batches.ids.input) // STACK_SPLIT_COUNT)
            for start in range(0, stack.steps, length):
                step_count = min(length, stack.steps - start)
                fraction = step_count / stack.steps
                batches = expand_batches(
                    draw_seed(rng), stack.batches, np.int32(start), self.table, length, self.capacity
                )
                yield Stack(batches, round(fraction * stack.words), fraction * stack.share, step_count)
