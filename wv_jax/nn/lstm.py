"""Stacks of LSTMs in both directions, as pure functions of a pytree."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np


class Lstm(NamedTuple):
    """The columns are four gates of equal width: input, forget, candidate and output."""

    inputs: Any
    recurrent: Any
    bias: Any


def init_lstm(rng: np.random.Generator, width: int) -> Lstm:
    inputs, recurrent = (rng.standard_normal((2, width, 4 * width)) / width**0.5 / 2).astype(np.float32)
    # A forget bias of 1 preserves the cell state early in training.
    return Lstm(inputs, recurrent, np.repeat(np.array([0, 1, 0, 0], np.float32), width))


def run_lstm(lstm: Lstm, inputs: jax.Array, continues: jax.Array) -> jax.Array:
    """Maps `inputs` [length, batch, width] to hidden states. The state resets where `continues` is 0."""

    def run_step(state: tuple[jax.Array, jax.Array], step_inputs: tuple[jax.Array, jax.Array]) -> tuple[Any, jax.Array]:
        hidden, cell = state
        projected_input, mask = step_inputs
        gates = projected_input + (hidden * mask) @ lstm.recurrent
        input_gate, forget_gate, candidate, output_gate = jnp.split(gates, 4, axis=-1)
        cell = jax.nn.sigmoid(forget_gate) * cell * mask + jax.nn.sigmoid(input_gate) * jnp.tanh(candidate)
        hidden = jax.nn.sigmoid(output_gate) * jnp.tanh(cell)
        return (hidden, cell), hidden

    zeros = jnp.zeros_like(inputs[0])
    return jax.lax.scan(run_step, (zeros, zeros), (inputs @ lstm.inputs + lstm.bias, continues[..., None]))[1]


def run_stack(stack: list[Lstm], inputs: jax.Array, lines: jax.Array) -> list[jax.Array]:
    """Returns each layer's states, shape [batch, length, width]. Layers after the first are residual."""
    continues = (lines == jnp.roll(lines, 1, axis=1)).T.astype(inputs.dtype)
    states = [run_lstm(stack[0], inputs.swapaxes(0, 1), continues)]
    for lstm in stack[1:]:
        states.append(states[-1] + run_lstm(lstm, states[-1], continues))
    return [layer.swapaxes(0, 1) for layer in states]


@jax.jit
def bilm_states(stacks: tuple[list[Lstm], list[Lstm]], inputs: jax.Array, lines: jax.Array) -> list[jax.Array]:
    """Runs both directions over `inputs` [batch, length, width], within the sequences that `lines` numbers.

    Returns:
        The input twice, then each layer's forward and backward states, all of shape [batch, length, 2 * width].
    """
    # RMS normalization, because the norm of a mean depends on the number of n-grams.
    normalized = inputs * jax.lax.rsqrt(jnp.mean(inputs**2, -1, keepdims=True) + 1e-6)
    forward_layers = run_stack(stacks[0], normalized, lines)
    backward_layers = [layer[:, ::-1] for layer in run_stack(stacks[1], normalized[:, ::-1], lines[:, ::-1])]
    pairs = [(inputs, inputs), *zip(forward_layers, backward_layers, strict=True)]
    return [jnp.concatenate(pair, axis=-1) for pair in pairs]
