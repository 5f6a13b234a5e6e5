"""Runs dispatches on the devices."""

import functools
import itertools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from wv_jax.training.dispatch import Dispatch, DispatchPlan, Position
from wv_jax.training.distributed import gather_from_hosts, report_lost_host
from wv_jax.training.objective import Batch, PyTree
from wv_jax.training.replicas import SHARDED, UNSHARDED, MergeSchedule, map_over_replicas, shard_arrays
from wv_jax.training.state import METRIC_COUNT, DeviceLayout, Replica, TrainState
from wv_jax.training.step import Mode, State, Update


def run_steps(
    update: Update,
    count_examples: Callable[[PyTree], jax.Array],
    state: State,
    batches: Batch,
    scales: jax.Array,
    start: jax.Array,
    stop: jax.Array,
) -> tuple[State, jax.Array]:
    """Runs the steps from `start` to `stop`. This function is pure.

    Args:
        update: The step.
        count_examples: Returns the number of examples in a batch, given its data.
        state: The state before step `start`.
        batches: Arrays of shape [capacity, ...].
        scales: The schedule's factor for each step, shape [capacity].
        start: The index of the first step.
        stop: The index after the last step.

    Returns:
        The new state, and metrics of shape [capacity, METRIC_COUNT] that are zero for the other steps.
    """

    def run_step(index: jax.Array, carry: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        state, metrics = carry
        batch, scale = jax.tree.map(lambda array: array[index], (batches, scales))
        state, (loss, oversized_fraction) = update(state, batch, scale)
        example_count = count_examples(batch.data)
        row = jnp.array([loss, example_count, oversized_fraction * example_count], jnp.float32)
        return state, metrics.at[index].set(row)

    return jax.lax.fori_loop(start, stop, run_step, (state, jnp.zeros((len(scales), METRIC_COUNT), jnp.float32)))


class Runner:
    """The compiled loop of one run, with the merges between replicas if there are several."""

    def __init__(
        self, mesh: Mesh, plan: DispatchPlan, update: Update, state: State, mode: Mode, pad_columns: bool
    ) -> None:
        self.mesh = mesh
        self.epochs = plan.epochs
        batch_ids = jax.eval_shape(lambda ids: jax.tree.map(lambda i: i[0], ids), plan.first_stack.batches.ids)
        self.merges = MergeSchedule(mesh, state.params, batch_ids, plan.steps_per_epoch) if mesh.size > 1 else None
        indexed_tables = jax.tree.map(
            lambda _, i: None if mode == "dense" or i is None else True, state.params, batch_ids
        )
        self.layout = DeviceLayout(mesh, self.replicate_state(state)[0], indexed_tables, pad_columns)
        run = functools.partial(run_steps, update, plan.objective.examples)
        shapes = self.layout.shapes.state

        def run_replica(state: State, batches: Batch, scales: jax.Array, counts: jax.Array, span: jax.Array) -> PyTree:
            state = jax.tree.map(lambda array, shape: array if shape.ndim else array[0], state, shapes)
            state, metrics = run(state, batches, scales, span[0], jnp.minimum(span[1], counts[0]))
            return jax.tree.map(jnp.atleast_1d, state), metrics

        self.run_replicas = map_over_replicas(mesh, run_replica, (SHARDED, SHARDED, SHARDED, SHARDED, UNSHARDED), 1)

    def replicate_state(self, state: State) -> list[Replica]:
        """Returns a replica for each local device, without copying any array."""
        return [Replica(state, state.params if self.merges else None)] * len(self.mesh.local_devices)

    def create_state(self, replicas: list[Replica]) -> TrainState:
        """Moves `replicas` to the devices, which empties the list."""
        return TrainState(self.layout.put_replicas(replicas), Position(), 0, np.zeros((self.epochs, METRIC_COUNT)))

    def run_dispatch(self, state: TrainState, dispatch: Dispatch, scales: np.ndarray | float) -> TrainState:
        """Runs a dispatch, with the schedule's factors `scales`. The arrays of `state` are invalid afterward."""
        scales = np.broadcast_to(scales, dispatch.progress.shape).astype(np.float32)
        inputs = shard_arrays(self.mesh, (dispatch.batches, scales, dispatch.step_counts))
        replicas = state.replicas
        sums = np.zeros(METRIC_COUNT)
        for start, stop in self.split_at_merges(state.step_count, dispatch.max_step_count):
            device_state, metrics = self.run_replicas(replicas.state, *inputs, np.array([start, stop], np.int32))
            with report_lost_host():
                for shard in metrics.addressable_shards:
                    sums += np.asarray(shard.data).sum(axis=0, dtype=np.float64)
            replicas = self.merge_replicas(replicas._replace(state=device_state), state.step_count + stop)

        totals = state.totals.copy()
        totals[dispatch.epoch] += gather_from_hosts(sums).sum(axis=0)
        dispatch_count = state.position.dispatch_count if state.position.epoch == dispatch.epoch else 0
        position = Position(dispatch.epoch + 1) if dispatch.ends_epoch else Position(dispatch.epoch, dispatch_count + 1)
        return TrainState(replicas, position, state.step_count + dispatch.max_step_count, totals)

    def finalize_params(self, state: TrainState) -> PyTree:
        """Merges all rows and returns the parameters."""
        return self.layout.release_params(self.merge_replicas(state.replicas, 0))

    def split_at_merges(self, completed_count: int, step_count: int) -> list[tuple[int, int]]:
        if self.merges is None:
            return [(0, step_count)]
        period = self.merges.period
        return list(itertools.pairwise([0, *range(period - completed_count % period, step_count, period), step_count]))

    def merge_replicas(self, replicas: Replica, step_count: int) -> Replica:
        if self.merges is None:
            return replicas
        with report_lost_host():
            params, base = self.merges.merge_due_rows(replicas.state.params, replicas.merge_base, step_count)
        return Replica(replicas.state._replace(params=params), base)
