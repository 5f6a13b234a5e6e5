"""Saves a run periodically, so that it can resume to exactly the same result."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from wv_jax.errors import InputError
from wv_jax.text.files import PathLike, remove_drafts, replacing
from wv_jax.training import checkpoint_migration
from wv_jax.training.dispatch import Position
from wv_jax.training.distributed import gather_from_hosts
from wv_jax.training.state import DeviceLayout, TrainState
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.native import map_arrays, reporting_damage, write_arrays

CHECKPOINT_VERSION = 2
SAVE_INTERVAL_SECONDS = 60.0
MAX_SAVE_TIME_FRACTION = 0.05
DEFAULTED = "defaulted"  # The identity's list of settings that the user did not give. It is not compared.

type Arrays = dict[str, np.ndarray]


def get_host_directory(directory: PathLike) -> Path:
    return Path(directory) / f"host-{jax.process_index()}"


def list_checkpoints(directory: PathLike) -> dict[int, Path]:
    """Returns this host's checkpoint files by sequence number."""
    numbers = {path: path.stem.removeprefix("call-") for path in get_host_directory(directory).glob("call-*.wv")}
    return {int(number): path for path, number in numbers.items() if number.isdecimal()}


def compute_checksum(arrays: Arrays, description: Mapping[str, Any]) -> str:
    content = json.dumps({key: value for key, value in description.items() if key != "checksum"})
    return checksum([content, *(arrays[name] for name in sorted(arrays))])


def read_checkpoint(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """Returns the arrays and the description of a checkpoint file, or raises `InputError` if it is damaged."""
    with reporting_damage(path):
        arrays, description = map_arrays(path)
        if "version" not in description:
            return arrays, checkpoint_migration.upgrade_description(arrays, description)
        if description["version"] > CHECKPOINT_VERSION:
            raise InputError(f"{path} has checkpoint version {description['version']}; upgrade wv-jax to resume it")
        if description["checksum"] != compute_checksum(arrays, description):
            raise InputError(f"{path} is damaged: its checksum does not match its content")
        return arrays, description


def read_defaulted_settings(directory: PathLike) -> dict[str, Any]:
    """Returns the values that the run in `directory` resolved for the settings that it was not given."""
    paths = list_checkpoints(directory)
    identity = read_checkpoint(paths[max(paths)])[1]["identity"] if paths else {}
    return {name: identity[name] for name in identity.get(DEFAULTED, [])}


class CheckpointManager:
    """Each host saves its own replicas. A file is deleted only when every host has written a newer one."""

    def __init__(self, directory: PathLike, identity: Mapping[str, Any], layout: DeviceLayout) -> None:
        self.directory = directory
        self.identity = json.loads(json.dumps(identity, default=np.generic.item))
        self.layout = layout
        self.sequence_number = 0
        self.next_save_time = time.monotonic() + SAVE_INTERVAL_SECONDS
        try:
            get_host_directory(directory).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write checkpoints to {directory}: {error.strerror}") from error
        remove_drafts(get_host_directory(directory))

    def save_if_due(self, state: TrainState, is_stopping: bool) -> None:
        """Saves after an epoch, after the interval, or if `is_stopping`. All hosts must call it together."""
        is_due = is_stopping or state.position.dispatch_count == 0 or time.monotonic() > self.next_save_time
        if gather_from_hosts(is_due).any():
            self.save_state(state)

    def save_state(self, state: TrainState) -> None:
        start_time = time.monotonic()
        arrays = {
            f"{leaf_index}/{replica_index}": leaf
            for replica_index, replica in enumerate(self.layout.fetch_replicas(state.replicas))
            for leaf_index, leaf in enumerate(jax.tree.leaves(replica))
        }
        position = {**state.position._asdict(), "step_count": state.step_count, "totals": state.totals.tolist()}
        description = {"kind": "checkpoint", "version": CHECKPOINT_VERSION, "identity": self.identity}
        description["position"] = position
        description["checksum"] = compute_checksum(arrays, description)
        self.sequence_number += 1
        with replacing(get_host_directory(self.directory) / f"call-{self.sequence_number}.wv") as temporary_path:
            write_arrays(temporary_path, arrays, description)

        gather_from_hosts(self.sequence_number)  # A barrier.
        for number, path in list_checkpoints(self.directory).items():
            if number != self.sequence_number:
                path.unlink()
        end_time = time.monotonic()
        self.next_save_time = end_time + max(SAVE_INTERVAL_SECONDS, (end_time - start_time) / MAX_SAVE_TIME_FRACTION)

    def restore_state(self, initial: TrainState, epoch_size: checkpoint_migration.EpochSize) -> TrainState:
        """Returns the newest state that all hosts have saved, or `initial` if there is none."""
        saved = {number: read_checkpoint(path) for number, path in list_checkpoints(self.directory).items()}
        for _, description in saved.values():
            self.check_identity(description)
        self.sequence_number = int(gather_from_hosts(max(saved, default=0)).min())
        is_inconsistent = self.sequence_number not in saved if self.sequence_number else len(saved) > 1
        if gather_from_hosts(is_inconsistent).any():
            raise InputError(f"the hosts' checkpoints in {self.directory} are from different steps")
        if not self.sequence_number:
            return initial

        arrays, description = saved[self.sequence_number]
        if description["version"] < CHECKPOINT_VERSION:
            return checkpoint_migration.upgrade_state(arrays, description, initial, self.layout, epoch_size)
        leaves, structure = jax.tree.flatten(self.layout.shapes)
        replicas = [
            jax.tree.unflatten(structure, [arrays[f"{index}/{replica_index}"] for index in range(len(leaves))])
            for replica_index in range(len(self.layout.mesh.local_devices))
        ]
        stored = description["position"]
        position = Position(stored["epoch"], stored["dispatch_count"])
        return TrainState(
            self.layout.put_replicas(replicas), position, stored["step_count"], np.array(stored["totals"])
        )

    def check_identity(self, description: Mapping[str, Any]) -> None:
        stored = description["identity"]
        is_current = description["version"] == CHECKPOINT_VERSION
        for name, value in self.identity.items():
            if name != DEFAULTED and (is_current or name in stored) and stored.get(name) != value:
                raise InputError(
                    f"the checkpoint in {self.directory} belongs to another run: {name} is {stored.get(name)} there "
                    f"and {value} here; restore that value, or use an empty directory"
                )
