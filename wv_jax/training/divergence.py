"""Detects a run whose result would be unusable."""

import math

import jax
import numpy as np

from wv_jax.errors import DivergenceError, InputError
from wv_jax.training.dispatch import Dispatch, get_step_count
from wv_jax.training.distributed import gather_from_hosts
from wv_jax.training.objective import Objective, PyTree, Stack
from wv_jax.training.state import EXAMPLE_COUNT, OVERSIZED_COUNT, compute_mean_loss

BASELINE_STEP_COUNT = 16
BASELINE_TOLERANCE = 1e-4
MAX_OVERSIZED_FRACTION = 0.5  # Of the whole run.


class DivergenceMonitor:
    """Raises `DivergenceError` on non-finite values, a loss above the untrained one, or saturated clipping.

    Clipping keeps the loss of an excessive learning rate finite, and often below the untrained loss, while the vectors
    become noise. Such a run is recognized by the fraction of updates that exceed the norm limit on their own.

    Attributes:
        baseline_loss: The highest loss per example in a sample of batches, with untrained rows or with zero rows.
        examples_per_step: The mean number of examples in those batches.
    """

    def __init__(self, objective: Objective, params: PyTree, stack: Stack) -> None:
        @jax.jit
        def evaluate_rows(rows: PyTree, data: PyTree) -> tuple[jax.Array, jax.Array]:
            return objective.loss(rows, data), objective.examples(data)

        batches = jax.device_get(stack.batches)
        tables = jax.device_get(params)
        results = []
        for index in range(min(get_step_count(stack), BASELINE_STEP_COUNT)):
            ids, data = jax.tree.map(lambda array, index=index: array[index], batches)
            rows = jax.tree.map(lambda table, i: np.asarray(table if i is None else table[i]), tables, ids)
            loss, example_count = evaluate_rows(rows, data)
            zero_loss, _ = evaluate_rows(jax.tree.map(np.zeros_like, rows), data)
            results.append(jax.device_get((loss, zero_loss, example_count)))
        losses, zero_losses, example_counts = np.array(results, np.float64).T
        if not gather_from_hosts(np.isfinite(losses).all()).all():
            raise DivergenceError("the initial loss is not finite; check the loss function and the initial parameters")

        max_losses = np.where(np.isfinite(zero_losses), np.maximum(losses, zero_losses), losses)
        means = max_losses[example_counts > 0] / example_counts[example_counts > 0]
        self.baseline_loss = float(gather_from_hosts(means.max() if len(means) else math.inf).max())
        self.examples_per_step = float(example_counts.mean())

    def check_totals(self, totals: np.ndarray, dispatch: Dispatch) -> None:
        """Checks `TrainState.totals` after `dispatch`."""
        epoch_totals = totals[dispatch.epoch]
        if not np.isfinite(epoch_totals).all():
            raise make_divergence_error(dispatch.epoch, "the loss is not finite")
        if not dispatch.ends_epoch:
            return
        loss = compute_mean_loss(epoch_totals)
        if loss > self.baseline_loss + BASELINE_TOLERANCE * abs(self.baseline_loss):
            reason = f"the loss is {loss:.4g}, above the untrained {self.baseline_loss:.4g}"
            raise make_divergence_error(dispatch.epoch, reason)
        oversized_fraction = totals[:, OVERSIZED_COUNT].sum() / max(totals[:, EXAMPLE_COUNT].sum(), 1)
        completed_fraction = (dispatch.epoch + 1) / len(totals)
        if oversized_fraction * completed_fraction > MAX_OVERSIZED_FRACTION:
            reason = f"{oversized_fraction:.0%} of the updates exceeded the norm limit"
            raise make_divergence_error(dispatch.epoch, reason)

    def check_result(self, totals: np.ndarray, params: PyTree) -> None:
        """Checks the final `TrainState.totals` and parameters."""
        if not totals[:, EXAMPLE_COUNT].any():
            raise InputError("there is nothing to train on: no batch held an example; sample may be too low")
        if not all(np.isfinite(np.asarray(table)).all() for table in jax.tree.leaves(params)):
            raise make_divergence_error(len(totals) - 1, "the vectors are not finite")


def make_divergence_error(epoch: int, reason: str) -> DivergenceError:
    return DivergenceError(f"training diverged in epoch {epoch + 1}: {reason}; lower learning_rate")
