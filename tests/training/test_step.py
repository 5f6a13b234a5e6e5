import functools

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import wv_jax as wv
from wv_jax.training.runner import run_steps
from wv_jax.training.step import make_update

RNG = np.random.default_rng(0)
PARAMS = {
    name: RNG.normal(size=shape).astype("f4") for name, shape in {"rows": (9, 4), "bias": (9,), "whole": (4, 2)}.items()
}
BATCHES = [wv.Batch({"rows": ids, "bias": ids[:, 0], "whole": None}, None) for ids in RNG.integers(7, size=(4, 5, 2))]
ROW_FACTORS = {"rows": np.arange(9) / 8, "bias": np.arange(9)[::-1] / 8, "whole": None}


def loss(rows, _):
    return jnp.sum(jnp.sin(rows["rows"] @ rows["whole"] + rows["bias"][:, None, None]) ** 2)


def run_plain_optax(optimizer, batches):
    @jax.jit
    def step(params, state, ids):
        updates, state = optimizer.update(jax.grad(lambda p: loss(wv.gather(p, ids), None))(params), state, params)
        return optax.apply_updates(params, updates), state

    params, state = PARAMS, optimizer.init(PARAMS)
    for batch in batches:
        params, state = step(params, state, batch.ids)
    return params


def run_sparse_steps(optimizer, batches, mode, **options):
    step, state = jax.jit(wv.make_step(loss, optimizer, mode, **options)), wv.init_state(PARAMS, optimizer)
    for batch in batches:
        state, _ = step(state, batch)
    return state.params


@pytest.mark.parametrize(
    ("optimizer", "mode"),
    [
        (optax.sgd(0.1), "separate"),
        (optax.sgd(optax.linear_schedule(0, 0.1, 3)), "separate"),
        (optax.chain(optax.sgd(0.1), wv.scale_by_row(ROW_FACTORS)), "separate"),
        (optax.chain(optax.adagrad(0.1), wv.scale_by_row(ROW_FACTORS)), "summed"),
        (optax.adagrad(0.1), "summed"),
        (optax.chain(optax.clip(0.5), optax.sgd(0.1)), "summed"),
        (optax.chain(optax.clip_by_global_norm(1), optax.sgd(0.1)), "summed"),
        (
            optax.partition({"a": optax.sgd(0.1), "b": optax.adagrad(0.1)}, {"rows": "b", "bias": "a", "whole": "b"}),
            "summed",
        ),
        (optax.lamb(0.1), "dense"),
        (optax.lars(0.1), "dense"),
        (optax.fromage(0.1), "dense"),
        (optax.adafactor(0.1), "dense"),
        (optax.sm3(0.1), "dense"),
        (optax.chain(optax.sgd(0.1), optax.apply_every(2)), "dense"),
    ],
)
def test_chosen_mode_equals_plain_optax(optimizer, mode):
    assert wv.choose_mode(optimizer, PARAMS) == mode
    chex.assert_trees_all_close(
        run_sparse_steps(optimizer, BATCHES, mode), run_plain_optax(optimizer, BATCHES), atol=1e-5
    )


@pytest.mark.parametrize("optimizer", [optax.adam(0.1), optax.adamw(1e-5), optax.sgd(0.1, momentum=0.9)])
def test_lazy_optimizers_are_exact_on_rows_in_every_batch_and_leave_the_rest(optimizer):
    assert wv.choose_mode(optimizer, PARAMS) == "summed"
    same, touched = BATCHES[:1] * 3, np.unique(BATCHES[0].ids["rows"])
    rows = np.asarray(run_sparse_steps(optimizer, same, "summed")["rows"])
    np.testing.assert_allclose(rows[touched], run_plain_optax(optimizer, same)["rows"][touched], atol=1e-5)
    np.testing.assert_array_equal(np.delete(rows, touched, 0), np.delete(PARAMS["rows"], touched, 0))


@pytest.mark.parametrize("mode", ["separate", "summed", "dense"])
def test_row_updates_are_clipped(mode):
    norms = np.linalg.norm(
        run_sparse_steps(optax.sgd(1000.0), BATCHES[:1], mode, max_move=0.5)["rows"] - PARAMS["rows"], axis=1
    )
    assert norms.max() == pytest.approx(0.5, abs=1e-5)
    slow_optimizer = optax.sgd(1e-3)
    chex.assert_trees_all_close(
        run_sparse_steps(slow_optimizer, BATCHES, mode, max_move=0.5),
        run_plain_optax(slow_optimizer, BATCHES),
        atol=1e-6,
    )


def test_rows_and_columns_get_their_own_rates():
    transformation = optax.chain(wv.scale_by_row({"table": np.array([1, 10])}), wv.scale_column(1, {"table": 0.5}))
    gradients = {"table": jnp.ones((2, 3))}
    updates, _ = transformation.update(gradients, transformation.init(gradients))
    np.testing.assert_array_equal(updates["table"], [[1, 0.5, 1], [10, 5, 10]])


def test_tables_with_the_same_key_keep_their_own_optimizer_state():
    params = {"emb": jnp.ones((4, 2)), "out": {"emb": jnp.ones((4, 2))}}
    batch = wv.Batch({"emb": np.array([0]), "out": {"emb": np.array([3])}}, None)
    optimizer = optax.adagrad(0.1)
    steps = [wv.make_step(lambda rows, _: optax.tree.sum(rows), optimizer, mode) for mode in ("summed", "dense")]
    actual, expected = (step(wv.init_state(params, optimizer), batch)[0].optimizer for step in steps)
    chex.assert_trees_all_close(actual, expected)


@pytest.mark.parametrize("model", [wv.skipgram, wv.cbow])
@pytest.mark.parametrize("optimizer", [optax.sgd(0.1), optax.adagrad(0.1)])
def test_run_copies_no_table(model, optimizer):
    objective = model(wv.Corpus.read(np.arange(50_000).reshape(50, -1), min_count=1))
    rng = np.random.default_rng(0)
    state = wv.init_state(objective.init(rng), optimizer)
    batches = next(objective.batches(rng)).batches
    update = make_update(objective.loss, optimizer, wv.choose_mode(optimizer, state.params), 0.5, None)
    run = jax.jit(functools.partial(run_steps, update, objective.examples), donate_argnums=0)
    scales = np.ones(len(batches.ids.input), np.float32)
    memory = run.lower(state, batches, scales, 0, 1).compile().memory_analysis()
    assert memory.temp_size_in_bytes < state.params.input.nbytes / 4
    assert memory.alias_size_in_bytes >= 2 * state.params.input.nbytes
