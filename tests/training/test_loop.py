import chex
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import wv_jax as wv


def make_constant_objective(stack_lengths, loss, params=None):
    """Returns an objective with stacks of these lengths, in which every step touches row 0."""
    batches = [wv.Batch(np.zeros((length, 1), np.int32), np.ones(length, np.float32)) for length in stack_lengths]
    stacks = [wv.Stack(batch, len(batch.data), len(batch.data) / sum(stack_lengths)) for batch in batches]
    params = np.zeros((2, 1), np.float32) if params is None else params
    return wv.Objective(lambda _: params, lambda _: iter(stacks), loss, lambda data: data, None)


def test_uneven_stacks_compile_once_and_follow_the_linear_schedule():
    chex.clear_trace_counter()
    # One trace for the untrained loss, and one for the step.
    objective = make_constant_objective([8, 3, 0, 39], chex.assert_max_traces(lambda rows, _: rows.sum(), n=2))
    reports = []
    params, _ = wv.fit(objective, optax.sgd(0.1), epochs=2, callback=reports.append)
    assert params[0, 0] == pytest.approx(-0.1 * sum(1 - step / 100 for step in range(100)))
    epoch_ends = [(report.epoch, report.done) for report in reports if report.epoch_ended]
    assert epoch_ends == [(1, pytest.approx(0.5)), (2, pytest.approx(1))]


def test_mean_loss_stays_exact_past_float32():
    objective = make_constant_objective([100_000] * 3, lambda rows, data: 0 * rows.sum() + jnp.float32(1000.1) * data)
    assert wv.fit(objective, optax.sgd(0.1), epochs=1).losses == [pytest.approx(float(np.float32(1000.1)), rel=1e-12)]


def test_padding_is_invisible_and_the_initial_parameters_survive():
    initial = jnp.zeros((2, 3))
    shapes = set()

    def compute_loss(rows, _):
        shapes.add(rows.shape[-1])
        return rows.sum()

    objective = make_constant_objective([4], compute_loss, initial)
    params, _ = wv.fit(objective, optax.adam(0.1), callback=lambda progress: shapes.add(progress.params.shape))
    assert shapes == {3, (2, 3)}
    assert params.shape == (2, 3)
    np.testing.assert_array_equal(initial, 0)


def test_table_that_is_transferred_in_parts_arrives_whole(monkeypatch):
    monkeypatch.setattr("wv_jax.training.state.BYTES_PER_TRANSFER", 50)
    initial = np.arange(33, dtype=np.float32).reshape(11, 3)
    objective = make_constant_objective([4], lambda rows, _: rows.sum(), initial)
    np.testing.assert_array_equal(wv.fit(objective, optax.sgd(0.0), pad_columns=True).params, initial)


def test_callback_can_keep_the_parameters_of_each_epoch():
    snapshots = []
    objective = make_constant_objective([4], lambda rows, _: rows.sum())
    wv.fit(objective, optax.sgd(0.25), epochs=3, schedule=lambda _: 1, callback=lambda p: snapshots.append(p.params))
    assert [float(params[0, 0]) for params in snapshots] == [-1, -2, -3]


def test_scalar_parameter_trains():
    batch = wv.Batch({"table": np.zeros((50, 1), np.int32), "scalar": None}, np.ones(50, np.float32))
    objective = wv.Objective(
        init=lambda _: {"table": np.zeros((2, 1), np.float32), "scalar": np.float32(0)},
        batches=lambda _: iter([wv.Stack(batch, 1, 1.0)]),
        loss=lambda rows, _: (rows["scalar"] - 1) ** 2 + (rows["table"].sum() + 1) ** 2,
        examples=lambda data: data,
        embeddings=None,
    )
    params, _ = wv.fit(objective, optax.adagrad(0.3))
    assert (params["scalar"], params["table"][0, 0]) == pytest.approx((1, -1), abs=1e-2)
