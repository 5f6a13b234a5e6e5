"""The one step of every objective: gather rows, differentiate the loss, call optax, scatter the update."""

import functools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import jax
import jax.numpy as jnp
import numpy as np
import optax

from wv_jax.errors import require_choice
from wv_jax.training.objective import IN_BOUNDS, Batch, LossFunction, PyTree, gather, list_by_table, take_rows

MAX_UPDATE_NORM = 0.5
REFERENCE_ROW_SIZE = 128

Mode = Literal["separate", "summed", "dense"]
"""The gradient that the optimizer receives: one for each use of a row, one for each touched row, or whole tables."""


class State(NamedTuple):
    """The arrays that a step updates.

    Attributes:
        params: The parameters.
        optimizer: The optax state.
        slots: Scratch space of one integer per row, with which a step finds duplicate indices without sorting.
    """

    params: PyTree
    optimizer: optax.OptState
    slots: PyTree


class StepMetrics(NamedTuple):
    """The summed loss of a batch, and the fraction of its row updates that exceed the norm limit on their own."""

    loss: jax.Array
    oversized_fraction: jax.Array


type Update = Callable[[State, Batch, jax.Array | float], tuple[State, StepMetrics]]


def init_state(params: PyTree, optimizer: optax.GradientTransformation) -> State:
    """Returns the `State` before the first step of `optimizer` on `params`."""
    slots = jax.tree.map(lambda table: np.zeros(np.shape(table)[:1], np.int32), params)
    return State(params, optimizer.init(params), slots)


def make_step(
    loss: LossFunction,
    optimizer: optax.GradientTransformation,
    mode: Mode,
    max_move: float | None = None,
    frozen: PyTree = None,
) -> Callable[..., tuple[State, jax.Array]]:
    """Builds the pure training step.

    Args:
        loss: Maps gathered rows and batch data to a scalar.
        optimizer: Any optax optimizer.
        mode: "separate", "summed" or "dense". `choose_mode` finds the fastest one that is correct.
        max_move: The limit on the summed norms of one row's updates in a step. It is multiplied by sqrt(scale),
            so it decays more slowly than the updates do. None disables clipping.
        frozen: For each table, a boolean mask of the rows that do not change, or None.

    Returns:
        `step(state, batch, scale=1.0) -> (state, loss)`, where `scale` multiplies the optimizer's update.
    """
    update = make_update(loss, optimizer, mode, max_move, frozen)

    def step(state: State, batch: Batch, scale: jax.Array | float = 1.0) -> tuple[State, jax.Array]:
        state, metrics = update(state, batch, scale)
        return state, metrics.loss

    return step


def make_update(
    loss: LossFunction, optimizer: optax.GradientTransformation, mode: Mode, max_move: float | None, frozen: PyTree
) -> Update:
    """Builds the step of `make_step` in the form that returns all its metrics."""
    require_choice("mode", mode, get_args(Mode))

    def update(state: State, batch: Batch, scale: jax.Array | float) -> tuple[State, StepMetrics]:
        params = state.params
        value, ids, rows, gradients = compute_gradients(loss, params, batch, mode)

        slots = jax.tree.map(write_positions, state.slots, ids)
        representatives = jax.tree.map(lambda slot, i: None if i is None else take_rows(slot, i), slots, ids)
        scatter_ids = ids
        if mode == "summed":
            gradients = jax.tree.map(sum_duplicates, gradients, representatives)
            scatter_ids = jax.tree.map(mask_duplicate_indices, params, ids, representatives)

        old_state_rows = gather(state.optimizer, map_to_state(state.optimizer, params, ids))
        updates, new_state_rows = optimizer.update(gradients, old_state_rows, rows)
        updates = jax.tree.map(lambda update: (update * scale).astype(update.dtype), updates)
        if frozen is not None:
            updates = jax.tree.map(mask_frozen_rows, updates, frozen, ids)
        oversized_fraction = jnp.zeros(())
        if max_move is not None:
            duplicates = representatives if mode == "separate" else jax.tree.map(lambda _: None, params)
            norms = jax.tree.map(compute_row_norms, updates)
            oversized_fraction = compute_oversized_fraction(updates, norms, max(max_move, MAX_UPDATE_NORM) * scale**0.5)
            clip = functools.partial(clip_rows, limit=max_move * scale**0.5)
            updates = jax.tree.map(clip, updates, norms, duplicates)

        state_ids = map_to_state(state.optimizer, params, scatter_ids)
        optimizer_state = jax.tree.map(set_changed_rows, state.optimizer, state_ids, old_state_rows, new_state_rows)
        params = jax.tree.map(add_rows, params, scatter_ids, updates)
        return State(params, optimizer_state, slots), StepMetrics(value, oversized_fraction)

    return update


def compute_gradients(
    loss: LossFunction, params: PyTree, batch: Batch, mode: Mode
) -> tuple[jax.Array, PyTree, PyTree, PyTree]:
    """Returns the loss, and for each table the flat row indices (None if dense), the rows and their gradients."""
    if mode == "dense":
        value, gradients = jax.value_and_grad(lambda tables: loss(gather(tables, batch.ids), batch.data))(params)
        return value, jax.tree.map(lambda _: None, params), params, gradients
    value, gradients = jax.value_and_grad(loss)(gather(params, batch.ids), batch.data)
    ids = jax.tree.map(lambda _, i: None if i is None else jnp.ravel(i), params, batch.ids)
    rows = gather(params, ids)
    return value, ids, rows, jax.tree.map(lambda gradient, row: gradient.reshape(row.shape), gradients, rows)


def write_positions(slots: jax.Array, ids: jax.Array | None) -> jax.Array:
    """Writes each index's batch position into its slot. The write that remains represents all its duplicates."""
    return slots if ids is None else jnp.asarray(slots).at[ids].set(jnp.arange(len(ids), dtype=jnp.int32), **IN_BOUNDS)


def sum_duplicates(values: jax.Array, representatives: jax.Array | None) -> jax.Array:
    """Sums the values of duplicate indices at their representative's position, and leaves zeros at the others."""
    return values if representatives is None else jnp.zeros_like(values).at[representatives].add(values, **IN_BOUNDS)


def mask_duplicate_indices(table: jax.Array, ids: jax.Array | None, representatives: jax.Array) -> jax.Array | None:
    """Replaces all indices but the representatives with one that is out of bounds, which a scatter drops."""
    return None if ids is None else jnp.where(representatives == jnp.arange(len(ids)), ids, len(table))


def mask_frozen_rows(updates: jax.Array, frozen: jax.Array | None, ids: jax.Array | None) -> jax.Array:
    return updates if frozen is None else jnp.where(take_rows(frozen, ids), 0, updates.T).T


def scale_rows(rows: jax.Array, factors: jax.Array) -> jax.Array:
    """Multiplies `rows` of shape [row_count, ...] by `factors` of shape [row_count]."""
    return rows * jnp.expand_dims(factors, tuple(range(1, rows.ndim))).astype(rows.dtype)


def compute_row_norms(rows: jax.Array) -> jax.Array:
    # The floor keeps the derivative finite at a zero row.
    return jnp.sqrt(jnp.maximum(jnp.sum(jnp.square(rows), tuple(range(1, rows.ndim))), 1e-30))


def clip_rows(
    updates: jax.Array, norms: jax.Array, representatives: jax.Array | None, limit: jax.Array | float
) -> jax.Array:
    """Scales the updates of each row so that their `norms` sum to at most `limit`."""
    totals = take_rows(sum_duplicates(norms, representatives), representatives)
    return scale_rows(updates, limit / jnp.maximum(totals, limit + 1e-30))


def compute_oversized_fraction(updates: PyTree, norms: PyTree, limit: jax.Array | float) -> jax.Array:
    """Computes the fraction of nonzero row updates whose own norm exceeds `limit`, which is raised for wide rows."""

    def count_oversized(rows: jax.Array, row_norms: jax.Array) -> jax.Array:
        return jnp.sum(row_norms > limit * math.sqrt(max(math.prod(rows.shape[1:]) / REFERENCE_ROW_SIZE, 1)))

    oversized_count = sum(jax.tree.leaves(jax.tree.map(count_oversized, updates, norms)))
    nonzero_count = sum(jnp.sum(row_norms > 1e-12) for row_norms in jax.tree.leaves(norms))
    return oversized_count / jnp.maximum(nonzero_count, 1)


def add_rows(table: jax.Array, ids: jax.Array | None, rows: jax.Array) -> jax.Array:
    if ids is None:
        return table + rows
    return jnp.asarray(table).at[ids].add(rows, mode="drop", wrap_negative_indices=False)


def set_changed_rows(table: jax.Array, ids: jax.Array | None, old_rows: jax.Array, new_rows: jax.Array) -> jax.Array:
    if new_rows is old_rows:
        return table
    if ids is None:
        return new_rows
    return jnp.asarray(table).at[ids].set(new_rows, mode="drop", wrap_negative_indices=False)


def map_to_state(state: PyTree, params: PyTree, values: PyTree) -> PyTree:
    """Gives each leaf of `state` that has a row per row of a table that table's entry in `values`, and the rest None.

    A leaf belongs to the table whose key path is the longest suffix of its own.
    """
    entries = zip(jax.tree.leaves_with_path(params), list_by_table(params, values), strict=True)
    tables = {path: (jnp.shape(table), value) for (path, table), value in entries}

    def find_value(path: tuple, leaf: jax.Array) -> PyTree:
        suffixes = (path[start:] for start in range(len(path) + 1))
        shape, value = next((tables[suffix] for suffix in suffixes if suffix in tables), ((), None))
        return value if jnp.shape(leaf) in (shape, shape[:1]) else None

    return jax.tree.map_with_path(find_value, state)
