"""The logistic and softmax losses that every word2vec model shares."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

SOFTPLUS_LINEAR_THRESHOLD = 40.0  # Above it, softplus(x) equals x even in float64.


def softplus(x: jax.Array) -> jax.Array:
    """log(1 + e^x), in a form whose value and derivative share one exponential."""
    is_linear = x > SOFTPLUS_LINEAR_THRESHOLD
    return jnp.where(is_linear, x, jnp.log(1 + jnp.exp(jnp.where(is_linear, 0, x))))


def logistic_loss(scores: jax.Array, labels: ArrayLike, weights: ArrayLike = 1) -> jax.Array:
    """Computes the weighted sum of binary cross-entropies.

    Args:
        scores: Logits of any shape.
        labels: True for a positive example, broadcastable to `scores`.
        weights: The weight of each example, broadcastable to `scores`.

    Returns:
        A scalar.
    """
    terms = weights * softplus(jnp.where(labels, -1, 1) * scores)
    # Without the barrier, XLA's CPU backend moves the logarithm into a slower reduction kernel.
    return jnp.sum(jax.lax.optimization_barrier(terms))


def negative_sampling_loss(hidden: jax.Array, outputs: jax.Array) -> jax.Array:
    """The loss of one example: `hidden` is [dim], and `outputs` is [1 + negative_count, dim] with the target first."""
    return logistic_loss(outputs @ hidden, jnp.arange(len(outputs)) == 0)


def softmax_loss(hidden: jax.Array, output_table: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
    """Computes -sum(weights * log softmax(output_table @ hidden)[targets]) for `hidden` of shape [dim]."""
    scores = output_table @ hidden
    return jnp.sum(weights * (jax.nn.logsumexp(scores) - scores[targets]))
