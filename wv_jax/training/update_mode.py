"""Determines, by a trial on a few rows, whether an optimizer is correct on gathered rows."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from wv_jax.training.objective import Batch, PyTree, gather
from wv_jax.training.step import Mode, State, init_state, make_step, map_to_state

TRIAL_ROW_COUNT = 6
TRIAL_IDS = np.array([3, 0, 3, 1, 3], np.int32)  # The same in every step, so that lazy state equals dense state.
GRADIENT_SCALES = np.array([1, 1e-3, 1, 1e3, 1], np.float32)  # The range triggers any gradient clipping.
UPDATE_SCALE = 100.0  # Keeps the update of a small learning rate above the rounding error of the rows.


def choose_mode(optimizer: optax.GradientTransformation, params: PyTree) -> Mode:
    """Finds the fastest mode of `make_step` that updates the touched rows as the dense step does.

    Args:
        optimizer: Any optax optimizer.
        params: The parameters. Only their shapes are used.

    Returns:
        "separate", "summed" or "dense".
    """
    shapes = jax.eval_shape(lambda tables: tables, params)
    state = jax.eval_shape(optimizer.init, shapes)
    has_rows = map_to_state(state, shapes, jax.tree.map(lambda _: True, shapes))
    is_factored = jax.tree.map(lambda leaf, by_row: leaf.ndim > 0 and not by_row, state, has_rows)
    if any(jax.tree.leaves(is_factored)):
        return "dense"  # For example, Adafactor's column statistics.
    expected = run_trial(optimizer, shapes, "dense")
    if not expected[1:].any(axis=1).all():
        return "dense"  # The optimizer delays updates, so the trial is inconclusive.
    tolerance = 1e-4 * np.abs(expected).max(axis=1, keepdims=True) + 1e-7
    modes: list[Mode] = ["separate", "summed"]
    matches = (mode for mode in modes if (np.abs(run_trial(optimizer, shapes, mode) - expected) <= tolerance).all())
    return next(matches, "dense")


def run_trial(optimizer: optax.GradientTransformation, shapes: PyTree, mode: Mode) -> np.ndarray:
    """Returns the updates of the touched rows under a linear loss, shape [step_count, value_count]."""
    rng = np.random.default_rng(0)
    ids = jax.tree.map(lambda table: TRIAL_IDS if table.ndim else None, shapes)
    step = make_step(optax.tree.vdot, optimizer, mode)

    def draw_rows(table: jax.ShapeDtypeStruct, row_count: int, step_shape: tuple[int, ...] = ()) -> np.ndarray:
        row_shape = (row_count, *table.shape[1:]) if table.ndim else ()
        return rng.normal(size=step_shape + row_shape).astype(table.dtype)

    def run_step(state: State, inputs: PyTree) -> tuple[State, jax.Array]:
        new_state, _ = step(state, Batch(ids, optax.tree.scale(*inputs)), UPDATE_SCALE)
        updates = gather(optax.tree.sub(new_state.params, state.params), ids)
        flat_updates = jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(updates)])
        return new_state._replace(params=state.params), flat_updates

    @jax.jit
    def run_steps(tables: PyTree, gradients: PyTree) -> jax.Array:
        full_state = init_state(optax.tree.zeros_like(shapes), optimizer)
        kept_ids = jax.tree.map(lambda t: np.arange(TRIAL_ROW_COUNT) % t.shape[0] if t.ndim else None, shapes)
        state = gather(full_state, map_to_state(full_state, shapes, kept_ids))
        return jax.lax.scan(run_step, state._replace(params=tables), (GRADIENT_SCALES, gradients))[1]

    tables = jax.tree.map(lambda table: draw_rows(table, TRIAL_ROW_COUNT) / 16, shapes)
    gradients = jax.tree.map(lambda table: draw_rows(table, len(TRIAL_IDS), GRADIENT_SCALES.shape), shapes)
    return np.asarray(run_steps(tables, gradients))
