"""Input encoders: each maps gathered input rows and a batch's data to hidden vectors and the output layer's targets."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Contexts:
    """The context of each center token in a block that has `margin` more tokens on either side.

    Attributes:
        before: The number of context tokens before each center, shape [block_count, block_size].
        after: The number after it.
        targets: The output layer's targets.
        margin: The maximum of `before` and `after`.
    """

    before: jax.Array
    after: jax.Array
    targets: Any
    margin: int = field(metadata={"static": True})

    @property
    def example_count(self) -> jax.Array:
        return self.targets.example_count


class NgramBags(NamedTuple):
    """The rows of a batch's distinct words, in groups of one size.

    Attributes:
        weights: Each row's weight in its word's mean, or 0 for padding, shape [group_count, group_size].
        group_words: Each group's index among the distinct words, in ascending order, shape [group_count].
        token_words: Each token's index among the distinct words, shape [block_count, block_size].
        targets: The output layer's targets.
    """

    weights: jax.Array
    group_words: jax.Array
    token_words: jax.Array
    targets: Any

    @property
    def example_count(self) -> jax.Array:
        return self.targets.example_count


def use_rows(rows: jax.Array, targets: Any) -> tuple[jax.Array, Any]:
    """The plain lookup: a token's hidden vector is its row."""
    return rows, targets


def average_contexts(rows: jax.Array, contexts: Contexts) -> tuple[jax.Array, Any]:
    """Averages `rows` [block_count, block_size + 2 * margin, dim] over the context of each center."""
    before = jnp.asarray(contexts.before, rows.dtype)[..., None]
    after = jnp.asarray(contexts.after, rows.dtype)[..., None]
    offsets = np.arange(rows.shape[-2]) - np.arange(before.shape[-2])[:, None] - contexts.margin
    offsets = np.where(offsets == 0, np.inf, offsets)  # A center is not in its own context.
    weights = jnp.where((offsets >= -before) & (offsets <= after), 1 / jnp.maximum(before + after, 1), 0)
    return weights @ rows, contexts.targets


def average_ngrams(rows: jax.Array, bags: NgramBags) -> tuple[jax.Array, Any]:
    """Averages `rows` [group_count, group_size, dim] over the bag of each token."""
    group_sums = jnp.einsum("gk,gkd->gd", bags.weights, rows)
    word_means = jax.ops.segment_sum(group_sums, bags.group_words, bags.token_words.size, mode="promise_in_bounds")
    return word_means.at[bags.token_words].get(mode="promise_in_bounds", wrap_negative_indices=False), bags.targets
