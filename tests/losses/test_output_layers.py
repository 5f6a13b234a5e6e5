"""The losses over blocks against the losses of one example."""

import chex
import jax
import numpy as np
import pytest
from jax.test_util import check_grads

import wv_jax as wv

WORD_COUNT = 12


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    return wv.Corpus.read([rng.integers(WORD_COUNT, size=rng.integers(1, 20)) for _ in range(60)], min_count=1)


def sample_batch(objective):
    stack = next(objective.batches(np.random.default_rng(0)))
    params = wv.Params(*np.random.default_rng(1).normal(size=(2, WORD_COUNT, 3)))
    return params, jax.tree.map(lambda array: np.asarray(array)[:3, 0], stack.batches)


def assert_same_loss(objective, batch, params, oracle):
    def compute_block_loss(params):
        return objective.loss(wv.gather(params, batch.ids), batch.data)

    chex.assert_trees_all_close(
        jax.value_and_grad(compute_block_loss)(params), jax.value_and_grad(oracle)(params), rtol=1e-9
    )
    check_grads(jax.jit(compute_block_loss), (params,), order=1, modes=["rev"], atol=1e-5, rtol=1e-5)


def test_skipgram_block_is_the_weighted_sum_of_sgns_losses(corpus):
    objective = wv.skipgram(corpus, sample=0, negative=5)
    params, batch = sample_batch(objective)
    positive = np.asarray(batch.data.positive)
    block, i, j = np.nonzero(positive)
    size = batch.ids.input.shape[-1]
    centers, contexts, noise = batch.ids.input[block, i], batch.ids.output[block, j], batch.ids.output[block, size:]

    def oracle(params):
        def compute_pair_loss(center, context, noise):
            # The mean over which of the block's negative samples is drawn as all five negatives.
            return jax.vmap(lambda n: wv.sgns_loss(params, center, context, n.repeat(5)))(noise).mean()

        return positive[block, i, j] @ jax.vmap(compute_pair_loss)(centers, contexts, noise)

    assert_same_loss(objective, batch, params, oracle)
    assert objective.examples(batch.data) == pytest.approx(positive.sum())


def test_skipgram_softmax_block_is_the_weighted_sum_of_its_losses(corpus):
    objective = wv.skipgram(corpus, sample=0, loss="softmax")
    params, batch = sample_batch(objective)
    tokens, positive = batch.ids.input, np.asarray(batch.data.positive)
    block, i, j = np.nonzero(positive)
    each = jax.vmap(wv.skipgram_loss, (None, 0, 0))
    assert_same_loss(
        objective, batch, params, lambda p: positive[block, i, j] @ each(p, tokens[block, i], tokens[block, j, None])
    )


@pytest.mark.parametrize("loss", ["negative", "softmax"])
def test_cbow_block_is_the_sum_of_its_examples(corpus, loss):
    objective = wv.cbow(corpus, sample=0, window=3, loss=loss)
    params, batch = sample_batch(objective)
    contexts = batch.data
    block, i = np.nonzero(contexts.before + contexts.after)
    offsets, size = np.array([-3, -2, -1, 1, 2, 3]), contexts.before.shape[-1]
    masks = (offsets >= -contexts.before[block, i, None]) & (offsets <= contexts.after[block, i, None])
    examples = batch.ids.input[block[:, None], i[:, None] + 3 + offsets], batch.ids.input[block, i + 3], masks

    def oracle(params):
        def compute_center_loss(context, target, mask, noise):
            return jax.vmap(lambda n: wv.cbow_negative_loss(params, context, target, n.repeat(5), mask))(noise).mean()

        if loss == "softmax":
            return jax.vmap(wv.cbow_loss, (None, 0, 0, 0))(params, *examples).sum()
        return jax.vmap(compute_center_loss)(*examples, batch.ids.output[(3 * i + block) // size, size:]).sum()

    assert_same_loss(objective, batch, params, oracle)
    assert objective.examples(batch.data) == len(block)
