"""What every objective must do, and what is particular to GloVe and fastText."""

import chex
import jax
import numpy as np
import optax
import pytest
from jax.test_util import check_grads

import wv_jax as wv
from wv_jax.text.ngrams import fnv

OBJECTIVES = {
    "skipgram": lambda corpus: wv.skipgram(corpus, dim=6, window=2, sample=0),
    "cbow": lambda corpus: wv.cbow(corpus, dim=6, window=2, sample=0),
    "fasttext": lambda corpus: wv.fasttext(corpus, dim=6, window=2, sample=0),
    "glove": lambda corpus: wv.glove(corpus, dim=6, window=2),
}


@pytest.fixture(scope="module")
def corpus(template):
    return wv.Corpus.read(template)


def sample_step(objective, dtype=np.float32):
    rng = np.random.default_rng(0)
    params = jax.tree.map(lambda t: (0.3 * rng.normal(size=t.shape)).astype(dtype), objective.init(rng))
    return params, jax.tree.map(lambda array: array[0], next(objective.batches(rng)).batches)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_objective_contract(corpus, name):
    objective = OBJECTIVES[name](corpus)
    first, second = (list(objective.batches(np.random.default_rng(1))) for _ in range(2))
    chex.assert_trees_all_equal(first, second)
    assert sum(stack.share for stack in first) == pytest.approx(1)
    params, batch = sample_step(objective)
    for table, ids in zip(params, first[0].batches.ids, strict=True):
        assert 0 <= ids.min() <= ids.max() < len(table)
    padding = jax.tree.map(np.zeros_like, batch)
    assert objective.loss(wv.gather(params, padding.ids), padding.data) == objective.examples(padding.data) == 0
    assert objective.embeddings(params).vectors.shape == (29, 6)

    optimizer = optax.adagrad(0.1)
    state = wv.init_state(jax.device_put(params), optimizer)
    sparse, dense = (
        jax.jit(wv.make_step(objective.loss, optimizer, mode))(state, batch) for mode in ("summed", "dense")
    )
    chex.assert_trees_all_close(sparse[0].params, dense[0].params, atol=1e-5)
    with jax.enable_x64():
        params, batch = sample_step(objective, np.float64)
        loss = jax.jit(lambda params: objective.loss(wv.gather(params, batch.ids), batch.data))
        check_grads(loss, (params,), order=1, modes=["rev"], atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_step_lowers_for_cuda_and_tpu(corpus, name):
    objective = OBJECTIVES[name](corpus)
    params, batch = sample_step(objective)
    optimizer = optax.adagrad(0.1)
    step = jax.jit(wv.make_step(objective.loss, optimizer, "summed", 0.5))
    exported = jax.export.export(step, platforms=["cuda", "tpu"])(wv.init_state(params, optimizer), batch)
    assert "stablehlo.scatter" in exported.mlir_module()


def test_an_epoch_of_glove_is_the_papers_sum(corpus):
    objective = wv.glove(corpus, dim=6, window=3, x_max=50, thinning=0)
    (words, contexts, word_bias, context_bias), _ = params, _ = sample_step(objective)
    counts = wv.count_cooccurrences(corpus, window=3, weighting="harmonic").tocoo()
    expected = sum(
        min(1, (x / 50) ** 0.75) * (words[i] @ contexts[j] + word_bias[i] + context_bias[j] - np.log(x)) ** 2 / 2
        for i, j, x in zip(*counts.coords, counts.data, strict=True)
    )
    [(ids, data)] = [stack.batches for stack in objective.batches(np.random.default_rng(0))]
    assert jax.vmap(objective.loss)(wv.gather(params, ids), data).sum() == pytest.approx(expected, rel=1e-5)
    assert jax.vmap(objective.examples)(data).sum() == counts.nnz
    np.testing.assert_allclose(objective.embeddings(params).vectors, words + contexts)


def test_thinning_visits_fewer_pairs_for_the_same_expected_loss():
    corpus = wv.Corpus.read([np.random.default_rng(0).zipf(1.3, 60_000)])
    totals = []
    for objective in (wv.glove(corpus, dim=4, thinning=thinning) for thinning in (0, 0.5)):
        [(ids, data)] = [stack.batches for stack in objective.batches(np.random.default_rng(0))]
        loss = jax.vmap(objective.loss)(wv.gather(sample_step(objective)[0], ids), data).sum()
        totals.append([loss, jax.vmap(objective.examples)(data).sum(), np.count_nonzero(data.counts)])
    loss, examples, visits = np.divide(totals[1], totals[0])
    assert (loss, examples) == pytest.approx((1, 1), abs=0.04)
    assert visits < 0.6


def test_glove_learns_the_groups(template, assert_groups):
    model = wv.train(template, "glove", dim=10, epochs=100)
    assert_groups(wv.Embeddings(model.vocabulary, model.tables["input"]))  # the sum also draws a word to its contexts


def test_the_worked_hashes():
    assert fnv(np.frombuffer("fé>".encode(), np.uint8), np.array([1, 0]), np.array([3, 4])).tolist() == [
        1023043777,
        3937609697,
    ]
    assert wv.Ngrams(1, 2).spell("é") == ["<é", "é", "é>"]
    buckets, sizes = wv.Ngrams(3, 3, 1000).hash(["fé", "", "café"])
    assert (sizes.tolist(), buckets[1], buckets[-1]) == ([2, 0, 4], 697, 697)


def test_fasttext_knows_unseen_words_after_loading(command, template_file, assert_groups, tmp_path):
    path = tmp_path / "v.wv"
    command.json("train", template_file, "-o", path, "--model", "fasttext", "--sample", 0, "--window", 2)
    assert path.stat().st_size < 200_000
    vectors = wv.load(path)
    assert_groups(vectors)
    assert command.json("similar", path, "Cheeese", "-k", 1)["neighbors"][0][0] == "cheese"
    trained = set(wv.Ngrams().hash(vectors.words)[0].tolist())
    assert vectors.tables["buckets"].tolist() == sorted(trained)


def test_fasttext_takes_an_endless_word(template):
    vectors = wv.train([*template, *["the " + "ab" * 50_000] * 5], "fasttext", sample=0, dim=10, epochs=1)
    assert np.isfinite(vectors["ab" * 50_000]).all()
