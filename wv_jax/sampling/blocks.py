"""Samples shuffled blocks of consecutive tokens on the device, so that a window's pairs become a matrix product."""

import functools
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from wv_jax.errors import warn
from wv_jax.losses.word2vec import Params
from wv_jax.sampling.frequencies import (
    AliasTable,
    build_alias_table,
    compute_keep_probabilities,
    compute_noise_distribution,
    draw_negatives,
    draw_seed,
    make_key,
)
from wv_jax.sampling.spans import SpanReader, Tokens
from wv_jax.text.corpus import Corpus
from wv_jax.training.objective import IN_BOUNDS, Batch, PyTree, Stack, take_rows
from wv_jax.training.padding import pad_table

MIN_KEPT_TOKENS = 20_000


class BlockLayout(NamedTuple):
    """The shape of a step.

    Attributes:
        block_size: The number of tokens that a block predicts.
        margin: The number of further input tokens on either side, which also belong to the neighboring blocks.
        shared_negatives: The number of negative samples in a block. With 0, the output table is used whole.
        blocks_per_step: The number of blocks in a batch.
    """

    block_size: int
    margin: int
    shared_negatives: int
    blocks_per_step: int


class Windows(Protocol):
    """Builds a batch's data from blocks of shape [block_count, block_size + 2 * margin]. It must be hashable."""

    def __call__(self, key: jax.Array, blocks: Tokens, layout: BlockLayout) -> PyTree: ...


def subsample_tokens(
    key: jax.Array, chunk: Tokens, keep_probabilities: jax.Array, start: jax.Array, length: int
) -> tuple[Tokens, jax.Array]:
    """Writes the kept tokens consecutively from index `start` into `length` zeros, and also returns their number."""
    is_kept = jax.random.uniform(key, chunk.ids.shape, jnp.float32) < take_rows(keep_probabilities, chunk.ids)
    is_kept &= chunk.lines > 0
    kept_counts = jnp.cumsum(is_kept, dtype=jnp.int32)
    destinations = jnp.where(is_kept, start + kept_counts - 1, length)  # The last element absorbs the dropped tokens.
    kept = (jnp.zeros(length + 1, jnp.int32).at[destinations].set(array, **IN_BOUNDS)[:length] for array in chunk)
    return Tokens(*kept), kept_counts[-1]


def shuffle_blocks(key: jax.Array, tokens: Tokens, block_count: jax.Array, layout: BlockLayout) -> Tokens:
    """Splits `tokens`, which have a margin at either end, into blocks, and shuffles the first `block_count`."""
    capacity = (len(tokens.ids) - 2 * layout.margin) // layout.block_size
    sort_keys = jnp.where(jnp.arange(capacity) < block_count, jax.random.uniform(key, (capacity,), jnp.float32), 2)
    starts = jnp.argsort(sort_keys) * layout.block_size

    def slice_blocks(array: jax.Array) -> jax.Array:
        width = layout.block_size + 2 * layout.margin
        return jax.vmap(lambda start: jax.lax.dynamic_slice_in_dim(array, start, width))(starts)

    return jax.tree.map(slice_blocks, tokens)


@functools.partial(jax.jit, static_argnames=("layout", "windows"))
def sample_batches(
    seed: jax.Array,
    offset: jax.Array,
    chunk: Tokens,
    keep_probabilities: jax.Array,
    noise_table: AliasTable,
    layout: BlockLayout,
    windows: Windows,
) -> tuple[Batch, jax.Array]:
    """Returns the stacked batches of a chunk, and how many are not padding. Blocks start `offset` tokens early."""
    subsample_key, shuffle_key, window_key, negative_key = jax.random.split(make_key(seed), 4)
    tokens_per_step = layout.block_size * layout.blocks_per_step
    step_capacity = -(-(len(chunk.ids) + layout.block_size) // tokens_per_step)
    length = step_capacity * tokens_per_step + 2 * layout.margin
    tokens, kept_count = subsample_tokens(subsample_key, chunk, keep_probabilities, layout.margin + offset, length)
    block_count = jnp.where(kept_count > 0, -(-(offset + kept_count) // layout.block_size), 0)
    blocks = shuffle_blocks(shuffle_key, tokens, block_count, layout)
    output_ids = None
    if layout.shared_negatives:
        target_ids = blocks.ids[:, layout.margin : layout.margin + layout.block_size]
        negative_ids = draw_negatives(negative_key, noise_table, (len(target_ids), layout.shared_negatives))
        # One array of ids, because a second scatter into a table makes XLA copy the table in every step.
        output_ids = jnp.hstack([target_ids, negative_ids])
    batch = Batch(Params(blocks.ids, output_ids), windows(window_key, blocks, layout))
    batches = jax.tree.map(lambda array: array.reshape(-1, layout.blocks_per_step, array.shape[-1]), batch)
    return batches, -(-block_count // layout.blocks_per_step)


class BlockSampler:
    """Called with a random generator, yields the stacks of one epoch.

    Args:
        corpus: The token ids.
        layout: The shape of a step.
        windows: Builds the data of each batch.
        sample: The subsampling threshold.
        noise_power: Negative samples are drawn in proportion to count**noise_power.
        tokens_per_stack: The number of corpus tokens in a stack, before subsampling.
    """

    def __init__(
        self,
        corpus: Corpus,
        layout: BlockLayout,
        windows: Windows,
        *,
        sample: float,
        noise_power: float,
        tokens_per_stack: int,
    ) -> None:
        counts = corpus.vocabulary.counts
        keep_probabilities = compute_keep_probabilities(counts, sample)
        noise_table = build_alias_table(compute_noise_distribution(counts, noise_power))
        self.corpus = corpus
        self.layout = layout
        self.windows = windows
        self.reader = SpanReader(corpus, tokens_per_stack)
        self.tables = jax.device_put((pad_table(keep_probabilities), noise_table))
        kept_count = float(counts @ keep_probabilities)
        if kept_count < min(MIN_KEPT_TOKENS, len(corpus.ids) / 2):
            warn(
                f"subsampling leaves only about {kept_count:,.0f} of {len(corpus.ids):,} words in an epoch; "
                "for so little text, set sample to 0 and raise epochs"
            )

    def __call__(self, rng: np.random.Generator) -> Iterator[Stack]:
        for chunk, token_count in self.reader.read_epoch(rng):
            # A random offset makes every block boundary equally likely, which the pair weights assume.
            offset = np.int32(rng.integers(self.layout.block_size))
            batches, step_count = sample_batches(draw_seed(rng), offset, chunk, *self.tables, self.layout, self.windows)
            share = token_count / len(self.corpus.ids)
            yield Stack(batches, round(share * self.corpus.tokens_read), share, int(step_count))
