"""optax transformations that give the rows and columns of a table their own learning rates."""

from typing import NamedTuple

import jax
import numpy as np
import optax

from wv_jax.training.objective import PyTree
from wv_jax.training.step import scale_rows


class ScaleByRowState(NamedTuple):
    """The factors are optimizer state, so the step gathers them with the rows and does not compile them in."""

    factors: PyTree


def scale_by_row(factors: PyTree) -> optax.GradientTransformation:
    """Multiplies each row's update by a constant.

    Args:
        factors: A pytree like the parameters, with an array of shape [row_count] for each table, or None.

    Returns:
        A transformation to chain after an optimizer.
    """

    def init(params: PyTree) -> ScaleByRowState:
        return ScaleByRowState(jax.tree.map(lambda _, f: f if f is None else np.float32(f), params, factors))

    def update(updates: PyTree, state: ScaleByRowState, params: PyTree = None) -> tuple[PyTree, ScaleByRowState]:
        return jax.tree.map(lambda u, f: u if f is None else scale_rows(u, f), updates, state.factors), state

    return optax.GradientTransformation(init, update)


def scale_column(index: int, factors: PyTree) -> optax.GradientTransformation:
    """Multiplies the updates of one column by a constant.

    Args:
        index: The column.
        factors: A pytree like the parameters, with a number for each table.

    Returns:
        A transformation to chain after an optimizer.
    """

    def scale_table(update: jax.Array, factor: float) -> jax.Array:
        return update * np.where(np.arange(update.shape[-1]) == index, factor, 1).astype(update.dtype)

    return optax.stateless(lambda updates, _: jax.tree.map(scale_table, updates, factors))
