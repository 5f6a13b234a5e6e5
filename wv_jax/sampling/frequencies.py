"""word2vec's two uses of word frequency: subsampling frequent words, and drawing negative samples."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from wv_jax.training.objective import take_rows
from wv_jax.training.padding import pad_table


def compute_keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Computes the C tool's subsampling probability sqrt(t/f) + t/f, clipped to 1.

    Args:
        counts: Word counts, shape [vocabulary_size].
        sample: The threshold t. 0 disables subsampling.

    Returns:
        float32 probabilities, shape [vocabulary_size].
    """
    if not sample:
        return np.ones(len(counts), np.float32)
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


def compute_kept_counts(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """Computes the expected count of each word in an epoch, after subsampling."""
    return counts * compute_keep_probabilities(counts, sample or 0).astype(np.float64)


def compute_noise_distribution(counts: np.ndarray, power: float = 0.75) -> np.ndarray:
    """Computes probabilities that are proportional to counts**power, and 0 where the count is 0."""
    weights = np.where(counts > 0, np.maximum(counts, 1).astype(np.float64) ** power, 0)
    return weights / weights.sum()


class AliasTable(NamedTuple):
    """Walker's method: a uniform index i < `size` stays with probability thresholds[i], else becomes aliases[i]."""

    thresholds: np.ndarray
    aliases: np.ndarray
    size: np.int32


def build_alias_table(probabilities: np.ndarray) -> AliasTable:
    """Builds the table without a loop, by matching cumulative deficits against cumulative excesses."""
    thresholds = probabilities * len(probabilities)
    is_large = thresholds >= min(thresholds.max(), 1)
    small = np.flatnonzero(~is_large)
    large = np.flatnonzero(is_large)
    deficit_edges = np.append(0, np.cumsum(1 - thresholds[small]))
    excess_ends = np.cumsum(thresholds[large] - 1).clip(0, deficit_edges[-1])

    # A small entry borrows from the large entry whose excess is in use where its deficit starts. If that overdraws the
    # large entry, it borrows the difference from the next one.
    aliases = np.empty(len(probabilities), np.int32)
    aliases[small] = large.take(np.searchsorted(excess_ends, deficit_edges[:-1], "right"), mode="clip")
    aliases[large] = np.append(large[1:], large[-1])
    thresholds[large] = 1 - (deficit_edges[np.searchsorted(deficit_edges, excess_ends)] - excess_ends)
    return AliasTable(pad_table(thresholds.astype(np.float32)), pad_table(aliases), np.int32(len(probabilities)))


def make_key(seed: jax.Array | np.uint32) -> jax.Array:
    """Returns a Philox key, which generates bits three times as fast as the default Threefry on a CPU."""
    return jax.random.key(seed, impl="philox4x32")


def draw_seed(rng: np.random.Generator) -> np.uint32:
    return np.uint32(rng.bit_generator.random_raw() >> 32)


@functools.partial(jax.jit, static_argnames="shape")
def draw_negatives(key: jax.Array, table: AliasTable, shape: tuple[int, ...]) -> jax.Array:
    """Draws int32 word ids of the given shape from `table`."""
    # The barrier lets XLA vectorize the generator, which it would otherwise fuse into the scalar loop of the gathers.
    index_bits, threshold_bits = jax.lax.optimization_barrier(jax.random.bits(key, (2, *shape), jnp.uint32))
    indices = (index_bits % table.size.astype(np.uint32)).astype(jnp.int32)
    is_kept = (threshold_bits >> 8) * np.float32(2**-24) < take_rows(table.thresholds, indices)
    return jnp.where(is_kept, indices, take_rows(table.aliases, indices))
