"""Replicas on a mesh of devices. Each trains independently, and they merge their parameters periodically.

A replicated array is the concatenation of its replicas, sharded over the mesh along its first axis.
"""

import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from wv_jax.errors import InputError
from wv_jax.settings import require_settings
from wv_jax.training.objective import PyTree, list_by_table

AXIS = "replica"
SHARDED = PartitionSpec(AXIS)
UNSHARDED = PartitionSpec()
COMPILER_OPTIONS = {"xla_cpu_prefer_vector_width": 512}  # XLA's default uses half of an AVX-512 register.

TIER_RATIO = 8  # Each tier has this many times the rows of the previous one, and merges this many times less often.
MIN_TIER_ROWS = 512
UPDATES_PER_MERGED_ROW = 32  # Keeps merging to a few percent of the time.
MIN_FULL_MERGES_PER_EPOCH = 2
MIN_MERGE_PERIOD = 4  # In steps.
MAX_OVERSHOOT = 2**0.5  # At 2 or more, a row would oscillate with growing amplitude.


def make_mesh(devices: int) -> Mesh:
    """Returns a mesh over the first `devices` devices of each host."""
    require_settings(devices=devices)
    if devices > jax.local_device_count():
        raise InputError(
            f"devices={devices} exceeds the {jax.local_device_count()} that JAX has; for more on a CPU, first call "
            f'jax.config.update("jax_num_cpu_devices", {devices})'
        )
    hosts = range(jax.process_count())
    return Mesh(np.array([device for host in hosts for device in jax.local_devices(host)[:devices]]), AXIS)


def shard_arrays(mesh: Mesh, tree: PyTree) -> PyTree:
    """Splits this host's arrays among its replicas along their first axis."""
    sharding = NamedSharding(mesh, SHARDED)
    if jax.process_count() == 1:
        return jax.device_put(tree, sharding)
    return jax.make_array_from_process_local_data(sharding, jax.device_get(tree))


def concatenate_replicas(mesh: Mesh, shards: list[jax.Array]) -> jax.Array:
    """Builds a replicated array from one array on each local device."""
    shape = (mesh.size * len(shards[0]), *shards[0].shape[1:])
    return jax.make_array_from_single_device_arrays(shape, NamedSharding(mesh, SHARDED), shards)


def map_over_replicas(
    mesh: Mesh, function: Callable[..., PyTree], in_specs: tuple[PartitionSpec, ...], donated_count: int
) -> Callable[..., PyTree]:
    """Compiles `function` to run on each replica, and to reuse the buffers of its first `donated_count` arguments."""
    mapped = jax.shard_map(function, mesh=mesh, in_specs=in_specs, out_specs=SHARDED, check_vma=False)
    return jax.jit(mapped, donate_argnums=range(donated_count), compiler_options=COMPILER_OPTIONS)


def combine_replica_deltas(delta: jax.Array) -> jax.Array:
    """Sums the replicas' changes to each row, damped as far as they are correlated.

    A rare row learns something different in each replica, so the sum is right. A frequent row converges to the same
    value in each, so the sum would overshoot. The sum is therefore clipped to the norm of uncorrelated deltas.
    """

    def compute_squared_norms(rows: jax.Array) -> jax.Array:
        return jnp.sum(rows**2, tuple(range(1, rows.ndim)), keepdims=True)

    replica_count = jax.lax.axis_size(AXIS)
    total = jax.lax.psum(delta, AXIS)
    squared_total = compute_squared_norms(total)
    # Centering makes this sum depend on the first. Two concurrent collectives can deadlock a CPU's thread pool.
    squared_deviations = jax.lax.psum(compute_squared_norms(delta - total / replica_count), AXIS)
    sum_of_squares = squared_deviations + squared_total / replica_count
    ratio = jnp.where(squared_total > sum_of_squares, sum_of_squares / squared_total, 1)
    return total * jnp.minimum(jnp.sqrt(ratio), MAX_OVERSHOOT * ratio)


def merge_leading_rows(table: jax.Array, base: jax.Array, divisor: int) -> tuple[jax.Array, jax.Array]:
    """Merges the first 1 / `divisor` of the rows, and returns the new `table` and `base`."""
    row_count = max(len(table) // divisor, MIN_TIER_ROWS)
    base = base.at[:row_count].add(combine_replica_deltas(table[:row_count] - base[:row_count]))
    return table.at[:row_count].set(base[:row_count]), base


class MergeSchedule:
    """Tables are sorted by frequency, so the rows that need frequent merges are a short leading slice.

    Attributes:
        period: The number of steps between merges of the smallest tier.
    """

    def __init__(self, mesh: Mesh, params: PyTree, batch_ids: PyTree, steps_per_epoch: int) -> None:
        row_counts = [len(np.atleast_1d(table)) for table in jax.tree.leaves(params)]
        table_ids = list_by_table(params, batch_ids)
        update_count = sum(count if ids is None else ids.size for count, ids in zip(row_counts, table_ids, strict=True))
        amortized_period = UPDATES_PER_MERGED_ROW * max(sum(row_counts), MIN_TIER_ROWS) // update_count
        full_period = min(amortized_period, steps_per_epoch // MIN_FULL_MERGES_PER_EPOCH)
        max_divisor = min(max(row_counts) / MIN_TIER_ROWS, full_period / MIN_MERGE_PERIOD)
        top_tier = int(math.log(max(max_divisor, 1), TIER_RATIO))
        self.period = max(full_period // TIER_RATIO**top_tier, MIN_MERGE_PERIOD)
        self.merges = [
            map_over_replicas(mesh, functools.partial(merge_leading_rows, divisor=TIER_RATIO**tier), (SHARDED,) * 2, 2)
            for tier in range(top_tier, -1, -1)
        ]

    def merge_due_rows(self, params: PyTree, base: PyTree, step_count: int) -> tuple[PyTree, PyTree]:
        """Merges the largest tier that is due after `step_count` steps. 0 merges all rows."""
        due = [merge for tier, merge in enumerate(self.merges) if step_count % (self.period * TIER_RATIO**tier) == 0]
        if not due:
            return params, base
        # One table at a time, because a full queue of computations deadlocks a collective on a CPU.
        merged = jax.tree.map(lambda *tables: jax.block_until_ready(due[-1](*tables)), params, base)
        return jax.tree.transpose(jax.tree.structure(base), None, merged)
