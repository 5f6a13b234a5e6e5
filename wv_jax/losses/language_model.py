"""The output layer of a bidirectional language model."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

MAX_NEGATIVE_COUNT = 512


class AdjacentTargets(NamedTuple):
    """Each token predicts its neighbors within its line. `lines` is [block_count, block_size], and 0 for padding."""

    lines: jax.Array

    @property
    def has_successor(self) -> jax.Array:
        return (self.lines[:, :-1] == self.lines[:, 1:]) & (self.lines[:, 1:] > 0)

    @property
    def example_count(self) -> jax.Array:
        return 2 * self.has_successor.sum()


def bidirectional_loss(hidden: jax.Array, outputs: jax.Array, targets: AdjacentTargets) -> jax.Array:
    """A sampled softmax for the next and the previous token, over negative samples that the whole batch shares.

    Negative samples follow the unigram distribution, so a score estimates pointwise mutual information.

    Args:
        hidden: Forward and backward states side by side, shape [block_count, block_size, 2 * width].
        outputs: Each block's output rows and then its negative samples, shape [block_count, row_count, width].
        targets: The line of each token.

    Returns:
        A scalar.
    """
    token_rows, negative_rows = jnp.split(outputs, [hidden.shape[1]], axis=1)
    negative_rows = negative_rows.reshape(-1, outputs.shape[-1])[:MAX_NEGATIVE_COUNT]
    forward, backward = jnp.split(hidden, 2, axis=-1)
    states = jnp.stack([forward[:, :-1], backward[:, 1:]])
    target_rows = jnp.stack([token_rows[:, 1:], token_rows[:, :-1]])
    target_scores = jnp.sum(states * target_rows, axis=-1)
    log_partition = jnp.logaddexp(target_scores, jax.nn.logsumexp(states @ negative_rows.T, axis=-1))
    return jnp.sum(targets.has_successor * (log_partition - target_scores))
