"""BERT's network (Devlin et al., 2019) as pure functions of a pytree."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

ACTIVATIONS = {
    "gelu": lambda x: x * (1 + jax.lax.erf(x * 0.5**0.5)) / 2,
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
}
EXACT = jax.lax.Precision.HIGHEST  # accelerators would otherwise round the factors


class Affine(NamedTuple):
    weight: Any
    bias: Any


class Layer(NamedTuple):
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    attention_norm: Affine
    up: Affine
    down: Affine
    output_norm: Affine


class BertParams(NamedTuple):
    """`positions` includes the row of the first token type. A matrix is outputs by inputs."""

    tokens: Any
    positions: Any
    norm: Affine
    layers: list[Layer]


class BertShape(NamedTuple):
    heads: int
    epsilon: float
    activation: str


def linear(affine: Affine, x: jax.Array) -> jax.Array:
    return jnp.einsum("...i,oi->...o", x, affine.weight, precision=EXACT) + affine.bias


def normalize(affine: Affine, x: jax.Array, epsilon: float) -> jax.Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt(jnp.mean(centred**2, -1, keepdims=True) + epsilon) * affine.weight + affine.bias


@functools.partial(jax.jit, static_argnames="shape")
def embed(params: BertParams, ids: jax.Array, segments: jax.Array, shape: BertShape) -> jax.Array:
    places = jnp.tril(segments[:, :, None] == segments[:, None, :], -1).sum(-1)  # each sequence counts from 0
    return normalize(params.norm, params.tokens[ids] + params.positions[places], shape.epsilon)


@functools.partial(jax.jit, static_argnames="shape")
def transform(layer: Layer, states: jax.Array, segments: jax.Array, shape: BertShape) -> jax.Array:
    x = states.reshape(-1, states.shape[-1])
    query, key, value = (linear(a, x).reshape(*segments.shape, shape.heads, -1).swapaxes(1, 2) for a in layer[:3])
    scores = jnp.einsum("bhid,bhjd->bhij", query / query.shape[-1] ** 0.5, key, precision=EXACT)
    scores = jnp.where(segments[:, None, :, None] == segments[:, None, None, :], scores, -jnp.inf)
    attended = jnp.matmul(jax.nn.softmax(scores), value, precision=EXACT).swapaxes(1, 2).reshape(x.shape)
    x = normalize(layer.attention_norm, x + linear(layer.mix, attended), shape.epsilon)
    x += linear(layer.down, ACTIVATIONS[shape.activation](linear(layer.up, x)))
    return normalize(layer.output_norm, x, shape.epsilon).reshape(states.shape)


def bert_states(params: BertParams, ids: ArrayLike, segments: ArrayLike, shape: BertShape) -> Iterator[jax.Array]:
    """The embeddings and then each layer's states, for rows of ids. Tokens see only those of the same segment.

    An attention mask of ones and zeros will do for `segments`. All layers share one compilation.
    """
    yield (states := embed(params._replace(layers=[]), ids, segments, shape))
    for layer in params.layers:
        yield (states := transform(layer, states, segments, shape))
