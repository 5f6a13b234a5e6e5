import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy.special import log_expit, log_softmax

import wv_jax as wv

CONTEXT, NEGATIVES = np.array([1, 4, 4, 0]), np.array([2, 5, 5])
# Each loss, its arguments, and its value written out in NumPy.
LOSSES = {
    "cbow": (wv.cbow_loss, (CONTEXT, 3), lambda p: -log_softmax(p.output @ p.input[CONTEXT].mean(0))[3]),
    "skipgram": (wv.skipgram_loss, (3, CONTEXT), lambda p: -log_softmax(p.output @ p.input[3])[CONTEXT].sum()),
    "sgns": (wv.sgns_loss, (3, 1, NEGATIVES), lambda p: sampled(p, p.input[3], 1)),
    "cbow_negative": (
        wv.cbow_negative_loss,
        (CONTEXT, 3, NEGATIVES),
        lambda p: sampled(p, p.input[CONTEXT].mean(0), 3),
    ),
}


def sampled(params, hidden, target):
    return -log_expit(params.output[target] @ hidden) - log_expit(-params.output[NEGATIVES] @ hidden).sum()


def tables(scale=1.0):
    return wv.Params(*np.random.default_rng(0).normal(0, scale, (2, 7, 3)))


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


class TestVariants(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_values_match_the_formulas(self):
        for loss, arguments, formula in LOSSES.values():
            for params in tables(), tables(100):
                np.testing.assert_allclose(self.variant(loss)(params, *arguments), formula(params), 1e-10, 1e-12)


@pytest.mark.parametrize("name", LOSSES)
def test_gradients_match_finite_differences(name):
    loss, arguments, _ = LOSSES[name]
    check_grads(jax.jit(lambda params: loss(params, *arguments)), (tables(),), order=1, atol=1e-6, rtol=1e-6)
    chex.assert_tree_all_finite(jax.grad(loss)(tables(1000), *arguments))


@pytest.mark.parametrize("name", LOSSES)
def test_vmap_equals_a_loop(name):
    loss, arguments, _ = LOSSES[name]
    batch = [np.random.default_rng(i).integers(7, size=(5, *np.shape(a))) for i, a in enumerate(arguments)]
    mapped = jax.vmap(lambda *example: loss(tables(), *example))(*batch)
    np.testing.assert_allclose(mapped, [loss(tables(), *example) for example in zip(*batch, strict=True)], 1e-12)


def test_masked_padding_changes_nothing():
    padded, mask = np.append(CONTEXT, [-1, 99]), np.arange(6) < 4
    both = jax.value_and_grad(wv.cbow_loss)
    chex.assert_trees_all_close(both(tables(), padded, 3, mask=mask), both(tables(), CONTEXT, 3))
    both = jax.value_and_grad(wv.skipgram_loss)
    chex.assert_trees_all_close(both(tables(), 3, padded, mask=mask), both(tables(), 3, CONTEXT))
    assert wv.cbow_loss(tables(), padded, 3, mask=np.zeros(6)) == 0


def test_untrained_sgns_costs_six_ln_two():
    assert wv.sgns_loss(wv.Params(tables().input, jnp.zeros((7, 3))), 0, 1, np.arange(5)) == pytest.approx(
        6 * np.log(2)
    )


def test_one_hot_times_the_table_is_a_lookup():
    table = tables().input
    np.testing.assert_array_equal(wv.one_hot(wv.Vocabulary("abcdefg"), ["c", "a"]) @ table, table[[2, 0]])
