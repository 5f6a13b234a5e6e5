"""GloVe's loss (Pennington, Socher and Manning, 2014): weighted least squares on log co-occurrence counts."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

WEIGHT_EXPONENT = 0.75


class GloveParams(NamedTuple):
    """Two tables of shape [vocabulary_size, dim] and their biases. Gathered rows and ids have the same structure."""

    input: Any
    output: Any
    input_bias: Any
    output_bias: Any


class CooccurrenceBatch(NamedTuple):
    """Bundles of contexts that share a word.

    Attributes:
        counts: Co-occurrence counts, or 0 for padding, shape [bundle_count, bundle_size].
        sampling_weights: The inverse of each bundle's sampling probability, shape [bundle_count].
    """

    counts: Any
    sampling_weights: Any

    @property
    def example_count(self) -> jax.Array:
        return jnp.sum((self.counts > 0) * self.sampling_weights[:, None])


def glove_loss(rows: GloveParams, bundles: CooccurrenceBatch, x_max: float = 10.0) -> jax.Array:
    """Computes sum(min(1, (x / x_max)^0.75) (w.c + b + b' - log x)^2) / 2 over the counts x that are not 0.

    Args:
        rows: `input` is [bundle_count, dim], `output` is [bundle_count, bundle_size, dim], and the biases match.
        bundles: The counts.
        x_max: The count from which a pair has full weight.

    Returns:
        A scalar.
    """
    is_observed = bundles.counts > 0
    log_counts = jnp.log(jnp.where(is_observed, bundles.counts, 1))
    weights = jnp.where(is_observed, jnp.exp(WEIGHT_EXPONENT * jnp.minimum(log_counts - math.log(x_max), 0)), 0)
    scores = jnp.sum(rows.input[:, None] * rows.output, axis=-1) + rows.input_bias[:, None] + rows.output_bias
    return jnp.sum(bundles.sampling_weights[:, None] * weights * (scores - log_counts) ** 2) / 2
