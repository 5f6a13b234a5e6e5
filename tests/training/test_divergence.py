import jax.numpy as jnp
import numpy as np
import optax
import pytest

import wv_jax as wv


@pytest.fixture(scope="module")
def corpus(template):
    return wv.Corpus.read(template)


@pytest.mark.parametrize("model", ["skipgram", "cbow", "fasttext"])
@pytest.mark.parametrize("rate", [3, 1000])
def test_excessive_rate_raises_from_train(corpus, model, rate):
    with pytest.raises(wv.DivergenceError, match="diverged"):
        wv.train(corpus, model, dim=10, window=2, sample=0, epochs=2, learning_rate=rate)


@pytest.mark.parametrize(
    ("optimizer", "max_move", "reason"),
    [
        (optax.sgd(1000.0), None, "not finite"),
        (optax.scale(0.01), 0.5, r"above the untrained 4\.159"),
        (optax.sgd(3.0), 0.5, "of the updates exceeded"),
    ],
    ids=["overflow", "ascent", "clipping"],
)
def test_each_sign_of_divergence_raises_from_fit(corpus, optimizer, max_move, reason):
    with pytest.raises(wv.DivergenceError, match=reason):
        wv.fit(wv.skipgram(corpus, sample=0), optimizer, max_move=max_move)


def test_tight_clipping_and_wide_rows_are_not_divergence(corpus):
    losses = wv.fit(wv.skipgram(corpus, dim=16, sample=0), optax.sgd(0.05), epochs=3, max_move=0.02).losses
    assert losses[-1] < losses[0]
    losses = wv.train(corpus, optimizer="lion", dim=2000, sample=0, epochs=2).metadata["losses"]
    assert losses[-1] < losses[0]


def test_initial_nan_is_not_blamed_on_the_rate(corpus):
    objective = wv.skipgram(corpus, sample=0)._replace(loss=lambda rows, _: jnp.log(rows.input).sum())
    with pytest.raises(wv.DivergenceError, match="the initial loss is not finite"):
        wv.fit(objective, optax.sgd(0.01))


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_text_without_structure_is_not_divergence(model):
    lines = np.random.default_rng(0).zipf(1.1, (200, 500)) % 3000
    assert wv.train(lines, model, epochs=1).metadata["losses"][0] < 6 * np.log(2)


@pytest.mark.parametrize("rate", [1, 3, 30])
def test_excessive_rate_on_real_text_raises(data, rate):
    lines = wv.read_lines(data / "multilingual/en.txt")
    with pytest.raises(wv.DivergenceError):
        wv.train(lines, dim=50, sample=0, learning_rate=rate)
