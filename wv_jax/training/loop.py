"""The training loop."""

import functools
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np

from wv_jax.errors import WvError, warn
from wv_jax.settings import require_settings
from wv_jax.text.files import PathLike
from wv_jax.training.checkpoint_migration import EpochSize
from wv_jax.training.checkpoints import CheckpointManager
from wv_jax.training.dispatch import Dispatch, DispatchPlan, make_rng
from wv_jax.training.distributed import gather_from_hosts
from wv_jax.training.divergence import DivergenceMonitor
from wv_jax.training.objective import Objective, PyTree
from wv_jax.training.optimizers import Optimizer, make_optimizer
from wv_jax.training.progress import Callback, Progress, open_progress_bar
from wv_jax.training.replicas import make_mesh
from wv_jax.training.runner import Runner
from wv_jax.training.signals import defer_signals
from wv_jax.training.state import TrainState, compute_mean_loss
from wv_jax.training.step import MAX_UPDATE_NORM, Mode, init_state, make_update
from wv_jax.training.update_mode import choose_mode
from wv_jax.vectors.checksum import checksum


class FitResult(NamedTuple):
    """The trained parameters, and each epoch's mean loss per example."""

    params: PyTree
    losses: list[float]


def decay_linearly(progress: np.ndarray) -> np.ndarray:
    """word2vec's schedule: maps the completed fraction of the run to a factor for the learning rate."""
    return np.maximum(1 - progress, 1e-4)


def fit(
    objective: Objective,
    optimizer: Optimizer,
    *,
    epochs: int = 5,
    seed: int = 0,
    schedule: Callable[[np.ndarray], np.ndarray | float] = decay_linearly,
    max_move: float | None = MAX_UPDATE_NORM,
    mode: Mode | None = None,
    pad_columns: bool = False,
    devices: int = 1,
    start: Callable[[PyTree], PyTree] | None = None,
    frozen: Callable[[PyTree], PyTree] | None = None,
    checkpoint: PathLike | None = None,
    identity: Mapping[str, Any] | None = None,
    callback: Callback | None = None,
) -> FitResult:
    """Trains an objective.

    Args:
        objective: The model.
        optimizer: An optax optimizer, or the name of one.
        epochs: The number of passes over the objective's batches.
        seed: Seeds the initial parameters and the batches.
        schedule: Maps the completed fraction of the run to a factor for the optimizer's updates.
        max_move: The limit on the norm of a row's update in one step; see `make_step`. None disables it.
        mode: The mode of `make_step`. None lets `choose_mode` decide.
        pad_columns: Pads gathered rows with zero columns to a multiple of 8, which is faster. Set it only if such
            columns change neither the loss nor the optimizer's updates, as with dot products under SGD.
        devices: The number of replicas on each host. One CPU device uses all cores.
        start: Transforms the untrained parameters.
        frozen: Maps the parameters to a mask of constant rows, or None, for each table.
        checkpoint: A directory in which the run is saved, and from which it resumes.
        identity: JSON values that must match those of the checkpoint.
        callback: Receives a `Progress` after each dispatch. Without one, a terminal or notebook shows a bar.

    Returns:
        The parameters, and each epoch's mean loss per example.

    Raises:
        DivergenceError: If the result would be unusable.
    """
    require_settings(epochs=epochs, seed=seed)
    mesh = make_mesh(devices)
    optimizer = make_optimizer(optimizer)
    plan = DispatchPlan(objective, epochs, seed, devices)
    params = objective.init(make_rng(seed, 0))
    monitor = DivergenceMonitor(objective, params, plan.first_stack)
    mode = mode or choose_mode(optimizer, params)
    update = make_update(objective.loss, optimizer, mode, max_move, frozen(params) if frozen else None)
    initial = init_state(start(params) if start else params, optimizer)
    runner = Runner(mesh, plan, update, initial, mode, pad_columns)
    replicas = runner.replicate_state(initial)
    del params, initial  # Each table is then freed as soon as it is on the device.
    state = runner.create_state(replicas)

    checkpoints = None
    if checkpoint is not None:
        checkpoints = CheckpointManager(checkpoint, {**(identity or {}), **describe_run(plan, runner)}, runner.layout)
        state = checkpoints.restore_state(state, estimate_epoch_size(plan, monitor))

    with defer_signals(checkpoints is not None) as signals, open_progress_bar(callback) as callback:
        reporter = ProgressReporter(runner, callback)
        for dispatch in plan.iterate_from(state.position):
            state = runner.run_dispatch(state, dispatch, schedule(dispatch.progress))
            monitor.check_totals(state.totals, dispatch)
            is_stopping = bool(gather_from_hosts(len(signals)).any())
            if checkpoints:
                checkpoints.save_if_due(state, is_stopping)
            if is_stopping:
                warn(f"stopped in epoch {dispatch.epoch + 1}; the same command resumes from {checkpoint}")
                raise WvError("training was stopped by a signal")
            reporter.report_progress(state, dispatch)

    params = runner.finalize_params(state)
    monitor.check_result(state.totals, params)
    return FitResult(params, [compute_mean_loss(totals) for totals in state.totals])


def describe_run(plan: DispatchPlan, runner: Runner) -> dict[str, Any]:
    """Returns the values that a checkpoint of any objective must match."""
    return {
        "epochs": plan.epochs,
        "seed": plan.seed,
        "devices": plan.replica_count,
        "hosts": jax.process_count(),
        "state_shapes": [leaf.shape for leaf in jax.tree.leaves(runner.layout.shapes)],
        "first_stack_checksum": checksum(jax.tree.leaves(plan.first_stack.batches)),
    }


def estimate_epoch_size(plan: DispatchPlan, monitor: DivergenceMonitor) -> EpochSize:
    example_count = monitor.examples_per_step * plan.steps_per_epoch * plan.replica_count
    dispatch_count = math.ceil(1 / (plan.first_stack.share or 1) - 0.1)
    return EpochSize(gather_from_hosts(example_count).sum(), gather_from_hosts(dispatch_count).max())


class ProgressReporter:
    """Measures the throughput, and passes a `Progress` to the callback."""

    def __init__(self, runner: Runner, callback: Callback) -> None:
        self.layout = runner.layout
        self.callback = callback
        self.word_count = 0.0
        self.start_time = time.perf_counter()

    def report_progress(self, state: TrainState, dispatch: Dispatch) -> None:
        self.word_count += gather_from_hosts(float(dispatch.word_count)).sum()
        words_per_second = self.word_count / (time.perf_counter() - self.start_time)
        loss = compute_mean_loss(state.totals[dispatch.epoch])
        get_params = functools.partial(self.layout.get_params, state.replicas)
        epoch = dispatch.epoch + 1
        self.callback(Progress(epoch, dispatch.end_progress, words_per_second, loss, dispatch.ends_epoch, get_params))
