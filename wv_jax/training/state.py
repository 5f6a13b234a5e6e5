"""The state of a run, and its layout on the devices."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from wv_jax.training.dispatch import Position
from wv_jax.training.objective import PyTree
from wv_jax.training.padding import pad_to_shape, round_column_count, round_row_count
from wv_jax.training.replicas import concatenate_replicas
from wv_jax.training.step import State, map_to_state

# The columns of TrainState.totals.
LOSS, EXAMPLE_COUNT, OVERSIZED_COUNT = range(3)
METRIC_COUNT = 3
BYTES_PER_TRANSFER = 1 << 26


class Replica(NamedTuple):
    """One device's arrays. `merge_base` holds the parameters as last merged, and is None on a single device."""

    state: State
    merge_base: PyTree


class TrainState(NamedTuple):
    """All that a checkpoint stores.

    Attributes:
        replicas: The arrays of all replicas, as `DeviceLayout.put_replicas` returns them.
        position: The next dispatch.
        step_count: The number of completed steps, which determines when replicas merge.
        totals: Each epoch's summed metrics in float64, shape [epochs, METRIC_COUNT].
    """

    replicas: Replica
    position: Position
    step_count: int
    totals: np.ndarray


def compute_mean_loss(totals: np.ndarray) -> float:
    """Returns the loss per example from one row of `TrainState.totals`, or NaN without examples."""
    return float(totals[LOSS] / totals[EXAMPLE_COUNT]) if totals[EXAMPLE_COUNT] else float("nan")


class DeviceLayout:
    """Moves replicas to and from the devices. It alone knows about the padding that tables have there.

    Args:
        mesh: The devices.
        replica: The arrays of one replica.
        indexed_tables: Like the parameters, with True for a table that is only read by row index, else None.
        pad_columns: Whether the columns of those tables may be padded too.

    Attributes:
        shapes: The shapes and dtypes of one replica without padding.
    """

    def __init__(self, mesh: Mesh, replica: Replica, indexed_tables: PyTree, pad_columns: bool) -> None:
        self.mesh = mesh
        self.shapes = jax.eval_shape(lambda arrays: arrays, replica)
        self.is_indexed = map_to_state(self.shapes, self.shapes.state.params, indexed_tables)
        self.pad_columns = pad_columns

    def get_padded_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        row_count = round_row_count(shape[0]) if self.mesh.size == 1 else shape[0]  # Merges depend on the row count.
        return (row_count, *(round_column_count(size) if self.pad_columns else size for size in shape[1:]))

    def put_replicas(self, replicas: list[Replica]) -> Replica:
        """Copies one replica to each local device, and empties `replicas` so that copied arrays are freed."""
        pending_leaves = [jax.tree.leaves(replica) for replica in replicas]
        replicas.clear()

        def put_leaf(leaf: jax.ShapeDtypeStruct, is_indexed: bool | None) -> jax.Array:
            shape = self.get_padded_shape(leaf.shape) if is_indexed else leaf.shape or (1,)
            pairs = zip(pending_leaves, self.mesh.local_devices, strict=True)
            shards = [put_padded(np.atleast_1d(leaves.pop(0)), shape, device) for leaves, device in pairs]
            return concatenate_replicas(self.mesh, shards)

        return jax.tree.map(put_leaf, self.shapes, self.is_indexed)

    def fetch_replicas(self, replicas: Replica) -> list[Replica]:
        """Returns the NumPy arrays of each local replica."""
        indices = range(len(self.mesh.local_devices))
        return [jax.tree.map(functools.partial(fetch_leaf, index=i), replicas, self.shapes) for i in indices]

    def get_params(self, replicas: Replica) -> PyTree:
        """Returns the parameters of the first local replica."""
        return jax.device_put(jax.tree.map(fetch_leaf, replicas.state.params, self.shapes.state.params))

    def release_params(self, replicas: Replica) -> PyTree:
        """Like `get_params`, but frees each padded table as soon as it is copied, to bound the peak memory."""

        def release_table(array: jax.Array, expected: jax.ShapeDtypeStruct) -> jax.Array:
            table = jax.device_put(fetch_leaf(array, expected)).block_until_ready()
            array.delete()
            return table

        return jax.tree.map(release_table, replicas.state.params, self.shapes.state.params)


def put_padded(array: np.ndarray, shape: tuple[int, ...], device: jax.Device) -> jax.Array:
    """Copies `array` into zeros of `shape` on `device`. A large one goes in parts, to avoid a padded host copy."""
    if array.nbytes <= BYTES_PER_TRANSFER:
        return jax.device_put(pad_to_shape(array, shape), device, may_alias=False).block_until_ready()
    table = jnp.zeros(shape, jax.dtypes.canonicalize_dtype(array.dtype), device=device)
    row_count = max(BYTES_PER_TRANSFER // array[0].nbytes, 1)
    for start in range(0, len(array), row_count):
        table = write_rows(table, array[start : start + row_count], start).block_until_ready()
    return table


@functools.partial(jax.jit, donate_argnums=0)
def write_rows(table: jax.Array, rows: jax.Array, start: jax.Array) -> jax.Array:
    return jax.lax.dynamic_update_slice(table, rows, [start] + [0] * (table.ndim - 1))


def fetch_leaf(array: jax.Array, expected: jax.ShapeDtypeStruct, index: int = 0) -> np.ndarray:
    values = np.asarray(array.addressable_data(index))
    return values[tuple(map(slice, expected.shape))] if expected.ndim else values.reshape(())
