"""Replicas on several devices of one host."""

import jax
import numpy as np
import optax
import pytest

import wv_jax as wv
from wv_jax.training import replicas

SMALL = {"dim": 10, "window": 2, "sample": 0, "epochs": 4}


@pytest.mark.parametrize(
    "options",
    [
        {"devices": 2},
        {"devices": 4, "optimizer": "adam"},
        {"devices": 3, "model": "cbow", "optimizer": "adagrad"},
        {"devices": 2, "model": "fasttext"},
        {"devices": 2, "loss": "softmax"},
    ],
    ids=str,
)
def test_replicas_learn_and_repeat_their_bytes(template, assert_groups, options, clamp_device_count):
    options = options | {"devices": clamp_device_count(options["devices"])}
    first, second = (wv.train(template, **SMALL | options) for _ in range(2))
    assert_groups(first)
    assert first.vectors.tobytes() == second.vectors.tobytes()


def test_no_update_is_lost_where_replicas_touch_different_rows(clamp_device_count):
    rows = np.random.default_rng(0).permutation(40_000).astype("i4").reshape(-1, 8)
    stacks = [wv.Stack(wv.Batch(part, np.ones(len(part), "f4")), 1, 1 / 7) for part in np.array_split(rows, 7)]
    objective = wv.Objective(
        lambda _: np.zeros((40_000, 2), "f4"), lambda _: iter(stacks), lambda r, _: r.sum(), abs, None
    )
    params, _ = wv.fit(objective, optax.sgd(0.25), epochs=1, schedule=lambda _: 1, devices=clamp_device_count(3))
    np.testing.assert_array_equal(params, -0.25)


def test_correlated_deltas_are_damped_and_orthogonal_ones_are_summed():
    deltas = np.float32([[[3, 0], [1, 0], [0, 0]], [[0, 4], [1, 0], [0, 0]]])
    combined = jax.vmap(replicas.combine_replica_deltas, axis_name=replicas.AXIS)(deltas)[0]
    np.testing.assert_allclose(combined, [[3, 4], [2**0.5, 0], [0, 0]], rtol=1e-6)
    np.testing.assert_allclose(
        jax.vmap(replicas.combine_replica_deltas, axis_name=replicas.AXIS)(np.ones((16, 1), "f4")), 2**0.5, 1e-6
    )


def test_merging_the_frequent_rows_copies_no_table(clamp_device_count):
    if clamp_device_count(2) < 2:
        pytest.skip("there is only one device")
    mesh, table = replicas.make_mesh(2), np.zeros((100_000, 16), "f4")
    merge = replicas.MergeSchedule(mesh, table, np.zeros(64, "i4"), 10**6).merges[0]
    tables = [replicas.shard_arrays(mesh, np.vstack([table, table])) for _ in range(2)]
    assert merge.lower(*tables).compile().memory_analysis().temp_size_in_bytes < table.nbytes / 4


def test_more_devices_than_jax_has(template):
    with pytest.raises(wv.InputError, match="jax_num_cpu_devices"):
        wv.train(template, **SMALL, devices=99)
