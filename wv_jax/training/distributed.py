"""Several processes that train one model, each on its own shard of the corpus."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import jax
import numpy as np
import numpy.typing as npt
lazy from jax.experimental import multihost_utils

from wv_jax.errors import WvError, require_range

HEARTBEAT_TIMEOUT_SECONDS = 30


def join_hosts(coordinator: str, hosts: int, host: int) -> None:
    """Connects this process to the others. Call it on every host before any other use of JAX.

    Args:
        coordinator: The "address:port" of host 0. It listens there, or at JAX_COORDINATOR_BIND_ADDRESS if that is set.
        hosts: The number of hosts.
        host: This host's index.
    """
    require_range("hosts", hosts, 1)
    require_range("host", host, 0, hosts - 1)
    jax.config.update("jax_enable_preemption_service", False)  # The service would consume SIGTERM.
    jax.distributed.initialize(
        coordinator,
        hosts,
        host,
        cluster_detection_method="deactivate",  # Detection of Slurm would restrict each host to one GPU.
        coordinator_bind_address=os.environ.get("JAX_COORDINATOR_BIND_ADDRESS", coordinator),
        heartbeat_timeout_seconds=HEARTBEAT_TIMEOUT_SECONDS,
    )


@contextmanager
def report_lost_host() -> Iterator[None]:
    """Converts the failure of a collective operation between hosts to a `WvError`."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if jax.process_count() == 1:
            raise
        message = f"lost contact with another host; restart all hosts to resume from a checkpoint ({error!s:.200})"
        raise WvError(message) from error


def gather_from_hosts(values: npt.ArrayLike) -> np.ndarray:
    """Returns every host's `values` along a new first axis. All hosts must call it together, with one shape."""
    values = np.array(values)
    if jax.process_count() == 1:
        return values[None]
    with report_lost_host():
        # Sent as bytes, because JAX would truncate 64-bit values.
        gathered = multihost_utils.process_allgather(values.reshape(-1).view(np.uint8))
    return np.array(gathered).view(values.dtype).reshape(-1, *values.shape)


def gather_json_from_hosts(value: object) -> list:
    """Returns every host's JSON-serializable `value`."""
    text = json.dumps(value).encode()
    padded = text.ljust(gather_from_hosts(len(text)).max())
    return [json.loads(row.tobytes()) for row in gather_from_hosts(np.frombuffer(padded, np.uint8))]


def sum_counts_over_hosts(words: list[str], counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Returns the words and counts of all shards together, so that every host builds the same vocabulary."""
    if jax.process_count() == 1:
        return words, counts
    total: Counter[str] = Counter()
    for shard_counts in gather_json_from_hosts(dict(zip(words, counts.tolist(), strict=True))):
        total.update(shard_counts)
    return list(total), np.array(list(total.values()), np.int64)
