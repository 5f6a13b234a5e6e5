"""Reads version 1 checkpoints, whose tables have padding columns and whose batches came from another sampler."""

from typing import Any, NamedTuple

import jax
import numpy as np

from wv_jax.errors import InputError
from wv_jax.training.dispatch import Position
from wv_jax.training.objective import PyTree
from wv_jax.training.replicas import AXIS, combine_replica_deltas
from wv_jax.training.state import DeviceLayout, Replica, TrainState

# Version 1's default optimizer and learning rate for each model.
DEFAULT_OPTIMIZERS = {
    "skipgram": ("sgd", 0.035),
    "cbow": ("sgd", 0.05),
    "fasttext": ("sgd", 0.033),
    "glove": ("adagrad", 0.12),
    "bilm": ("adam", 0.01),
}
WORD2VEC_SAMPLES = {"skipgram": 1e-3, "cbow": 1e-3, "fasttext": 1e-4}
WORD2VEC_EPOCHS = 5
IMPLICIT_SGD_SETTINGS = {"rate_exponent": 0.0, "output_rate_factor": 1.0, "bias_column": False}
OBSOLETE_KEYS = {"devices", "batch_size", "the state's shape", "the first batches' checksum"}
COMPLETE_FRACTION = 0.97  # The number of examples in an epoch varies with the subsampling.


class EpochSize(NamedTuple):
    """Estimates for one epoch of the resumed run, over all hosts."""

    example_count: float
    dispatch_count: float


def upgrade_description(arrays: dict[str, np.ndarray], description: dict[str, Any]) -> dict[str, Any]:
    """Writes version 1's defaults into the identity, so that the same command resumes with them."""
    stored = description["identity"]
    identity = {name: value for name, value in stored.items() if name not in OBSOLETE_KEYS}
    defaults: dict[str, Any] = {}
    model = stored.get("model")
    if model in DEFAULT_OPTIMIZERS and "learning_rate" in stored:
        optimizer, learning_rate = DEFAULT_OPTIMIZERS[model]
        if identity.pop("learning_rate") is not None:
            identity["learning_rate"] = stored["learning_rate"]
        elif stored["optimizer"] == optimizer:
            defaults["learning_rate"] = learning_rate
        if model in WORD2VEC_SAMPLES:
            defaults |= {"sample": WORD2VEC_SAMPLES[model], "epochs": WORD2VEC_EPOCHS, **IMPLICIT_SGD_SETTINGS}
            if stored["optimizer"] == "custom":
                defaults["input_rate_factor"] = 1
        # Version 1 has no checksum, but randomly initialized rows are never zero.
        if stored["init"] is None and not arrays["0/0"].any(axis=1).all():
            raise ValueError("the input table has rows of zeros")
    identity = defaults | identity
    identity["defaulted"] = [name for name, value in defaults.items() if identity[name] == value]
    replica_count = stored["devices"]
    return {**description, "version": 1, "identity": identity, "replica_count": replica_count}


def upgrade_state(
    arrays: dict[str, np.ndarray],
    description: dict[str, Any],
    initial: TrainState,
    layout: DeviceLayout,
    epoch_size: EpochSize,
) -> TrainState:
    """Converts the parameters, the optimizer state and the position of a version 1 checkpoint."""
    templates = layout.fetch_replicas(initial.replicas)
    has_base = description["replica_count"] * description["identity"]["hosts"] > 1
    replicas = [read_replica(arrays, index, templates[0], has_base) for index in range(description["replica_count"])]
    if len(replicas) != len(templates) or has_base != (layout.mesh.size > 1):
        replicas = [merge_replicas(replicas, layout)] * len(templates)

    totals = initial.totals.copy()
    totals[:, :2] = description["position"]["totals"]
    position = estimate_position(totals[:, 1], epoch_size)
    return TrainState(layout.put_replicas(replicas), position, description["position"]["clock"], totals)


def read_replica(arrays: dict[str, np.ndarray], index: int, template: Replica, has_base: bool) -> Replica:
    """The stored leaves are the parameters, the optimizer state, the slots and, if `has_base`, the merge base."""
    leaves = [arrays[f"{leaf}/{index}"] for leaf in range(sum(name.endswith("/0") for name in arrays))]
    params = template.state.params
    table_count = len(jax.tree.leaves(params))
    optimizer_end = len(leaves) - table_count * (2 if has_base else 1)
    state = template.state._replace(
        params=replace_leading_leaves(params, leaves[:table_count]),
        optimizer=replace_leading_leaves(template.state.optimizer, leaves[table_count:optimizer_end]),
    )
    return Replica(state, replace_leading_leaves(params, leaves[-table_count:]) if has_base else None)


def replace_leading_leaves(tree: PyTree, stored_leaves: list[np.ndarray]) -> PyTree:
    """Replaces the first leaves of `tree` with `stored_leaves`, without their padding columns."""
    leaves, structure = jax.tree.flatten(tree)
    for index, stored in enumerate(stored_leaves):
        shape = leaves[index].shape if index < len(leaves) else None
        trimmed = stored[tuple(map(slice, shape))] if shape and len(shape) == stored.ndim else stored.squeeze()
        if trimmed.shape != shape:
            raise InputError(f"the checkpoint belongs to another run: an array has shape {stored.shape}, not {shape}")
        leaves[index] = trimmed
    return jax.tree.unflatten(structure, leaves)


def merge_replicas(replicas: list[Replica], layout: DeviceLayout) -> Replica:
    """Merges this host's stored replicas into one, which has the first one's optimizer state."""

    def merge_table(base: np.ndarray, *tables: np.ndarray) -> np.ndarray:
        return base + np.asarray(jax.vmap(combine_replica_deltas, axis_name=AXIS)(np.stack(tables) - base))[0]

    state, base = replicas[0]
    if base is not None:
        state = state._replace(params=jax.tree.map(merge_table, base, *(r.state.params for r in replicas)))
    if layout.mesh.size == 1:
        return Replica(state, None)
    return Replica(state, base if jax.process_count() > 1 else state.params)  # All hosts must have one base.


def estimate_position(example_counts: np.ndarray, epoch_size: EpochSize) -> Position:
    """Finds the dispatch at which a run has seen `example_counts` examples in each epoch."""
    epoch = int(np.flatnonzero(example_counts).max(initial=0))
    fraction = example_counts[epoch] / (example_counts[0] if epoch else max(epoch_size.example_count, 1))
    if fraction > COMPLETE_FRACTION:
        return Position(epoch + 1)
    return Position(epoch, round(fraction * epoch_size.dispatch_count))
