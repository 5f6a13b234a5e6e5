"""word2vec's losses for one example each (Mikolov et al., 2013), to be mapped with `jax.vmap`."""

from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from wv_jax.losses.logistic import negative_sampling_loss, softmax_loss


class Params(NamedTuple):
    """Two (V, N) tables; `output` is the papers' W' transposed. Rows and ids come in the same shape."""

    input: Any
    output: Any


def mask_context(params: Params, context: ArrayLike, mask: ArrayLike | None) -> tuple[jax.Array, jax.Array]:
    """The context's ids, safe to look up whatever pads them, and a weight of 1 or 0 for each."""
    context = jnp.asarray(context)
    chex.assert_rank([params.input, params.output, context], [2, 2, 1])
    present = jnp.ones(context.shape, bool) if mask is None else jnp.asarray(mask, bool)
    chex.assert_equal_shape([context, present])
    return jnp.where(present, context, 0), present.astype(params.input.dtype)


def look_up_rows(table: ArrayLike, ids: ArrayLike) -> jax.Array:
    return jnp.take(jnp.asarray(table), jnp.asarray(ids, int), axis=0)  # NaN for an id out of range


def average_context(params: Params, context: ArrayLike, mask: ArrayLike | None) -> tuple[jax.Array, jax.Array]:
    """The mean of the context's input rows, and 0 or 1 for whether there is any."""
    context, weights = mask_context(params, context, mask)
    return weights @ look_up_rows(params.input, context) / jnp.maximum(weights.sum(), 1), jnp.minimum(weights.sum(), 1)


def cbow_loss(params: Params, context: ArrayLike, target: ArrayLike, mask: ArrayLike | None = None) -> jax.Array:
    """-log softmax(W' h)[target], where h is the mean of the context's rows. An empty context costs 0."""
    chex.assert_rank(jnp.asarray(target), 0)
    hidden, weight = average_context(params, context, mask)
    return softmax_loss(hidden, params.output, jnp.asarray(target), weight)


def cbow_negative_loss(
    params: Params, context: ArrayLike, target: ArrayLike, negatives: ArrayLike, mask: ArrayLike | None = None
) -> jax.Array:
    """-log sigmoid(h.t) - sum(log sigmoid(-h.n)), where h is the mean of the context's rows."""
    chex.assert_rank([jnp.asarray(target), jnp.asarray(negatives)], [0, 1])
    hidden, weight = average_context(params, context, mask)
    return weight * negative_sampling_loss(
        hidden, look_up_rows(params.output, jnp.append(target, jnp.asarray(negatives)))
    )


def skipgram_loss(params: Params, center: ArrayLike, context: ArrayLike, mask: ArrayLike | None = None) -> jax.Array:
    """-sum(log softmax(W' w)[c]) over the context's words c, where w is the center's row."""
    chex.assert_rank(jnp.asarray(center), 0)
    return softmax_loss(look_up_rows(params.input, center), params.output, *mask_context(params, context, mask))


def sgns_loss(params: Params, center: ArrayLike, context: ArrayLike, negatives: ArrayLike) -> jax.Array:
    """-log sigmoid(w.c) - sum(log sigmoid(-w.n)), for one context word c and the negative samples n.

    >>> params = Params(input=jnp.ones((9, 4)), output=jnp.zeros((9, 4)))
    >>> round(float(sgns_loss(params, 0, 1, jnp.arange(2, 7)) / jnp.log(2)), 4)
    6.0
    """
    chex.assert_rank([jnp.asarray(center), jnp.asarray(context), jnp.asarray(negatives)], [0, 0, 1])
    outputs = look_up_rows(params.output, jnp.append(context, jnp.asarray(negatives)))
    return negative_sampling_loss(look_up_rows(params.input, center), outputs)
