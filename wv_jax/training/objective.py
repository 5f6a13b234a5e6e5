"""The trainer's view of a model: a pure loss over the rows that a batch touches."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from wv_jax.training.padding import pad_rows
from wv_jax.vectors.embeddings import Embeddings

type PyTree = Any
type LossFunction = Callable[[PyTree, PyTree], jax.Array]

IN_BOUNDS: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


class Batch(NamedTuple):
    """The input of one step.

    Attributes:
        ids: A pytree with the structure of the parameters. Each leaf holds row indices, or is None for a parameter
            that is used whole.
        data: The second argument of the loss.
    """

    ids: PyTree
    data: PyTree


class Stack(NamedTuple):
    """Batches of one shape along a leading axis, which a device runs without returning to Python.

    Attributes:
        batches: The stacked batches.
        words: The number of corpus words that they cover.
        share: The fraction of an epoch that they cover.
        steps: The number of leading batches to run. The rest are padding. None runs all.
    """

    batches: Batch
    words: int
    share: float
    steps: int | None = None


class Objective(NamedTuple):
    """The functions that define a model. `_replace` swaps one of them.

    Attributes:
        init: Returns the untrained parameters.
        batches: Yields one epoch.
        loss: Returns the sum over a batch, given its gathered rows and its data.
        examples: Returns the number of examples in that sum, given the data.
        embeddings: Converts trained parameters to the result.
    """

    init: Callable[[np.random.Generator], PyTree]
    batches: Callable[[np.random.Generator], Iterator[Stack]]
    loss: LossFunction
    examples: Callable[[PyTree], jax.Array]
    embeddings: Callable[[PyTree], Embeddings]


@dataclass(frozen=True)
class PaddedSampler:
    """The `batches` of an objective that samples stacks of one length on the device.

    The trainer runs the stacks of `sample_padded` as they are. Any other caller gets them without their padding steps.
    """

    sample_padded: Callable[[np.random.Generator], Iterator[Stack]]

    def __call__(self, rng: np.random.Generator) -> Iterator[Stack]:
        for stack in self.sample_padded(rng):
            batches = jax.tree.map(operator.itemgetter(slice(stack.steps)), jax.device_get(stack.batches))
            yield stack._replace(batches=batches)


def gather(params: PyTree, ids: PyTree) -> PyTree:
    """Gathers the rows that a batch touches.

    Args:
        params: A pytree of tables.
        ids: Row indices for each table, or None to take it whole. Indices are not checked and must be in range.

    Returns:
        A pytree like `params`, with leaves of shape ids.shape + table.shape[1:].
    """
    return jax.tree.map(take_rows, params, ids)


def list_by_table(params: PyTree, tree: PyTree) -> list[PyTree]:
    """Returns the entry of `tree`, which may be None, for each leaf of `params`."""
    entries: list[PyTree] = []
    jax.tree.map(lambda _, entry: entries.append(entry), params, tree)
    return entries


def take_rows(table: ArrayLike, ids: ArrayLike | None) -> jax.Array:
    table = jnp.asarray(table)
    return table if ids is None else table.at[ids].get(**IN_BOUNDS)


def into_steps(items: Batch, size: int) -> Batch:
    """Splits examples into the batches of a `Stack`.

    Args:
        items: Arrays of shape [example_count, ...].
        size: The number of examples in a batch.

    Returns:
        Arrays of shape [step_count, size, ...]. Zeros pad the last batch, so a loss must be 0 for zero data.
    """

    def split_array(array: np.ndarray) -> np.ndarray:
        step_count = -(-len(array) // size)
        return pad_rows(array, step_count * size).reshape(step_count, size, *array.shape[1:])

    return jax.tree.map(split_array, items)
