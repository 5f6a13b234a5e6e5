"""Co-occurrence counts, PPMI, the SVD and LSA."""

import numpy as np
import optax
import pytest
import scipy.sparse
from hypothesis import given, strategies as st
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import wv_jax as wv
from wv_jax.sampling.frequencies import compute_noise_distribution

NAIVE_WEIGHTS = {"flat": lambda d, w: 1, "linear": lambda d, w: (w + 1 - d) / w, "harmonic": lambda d, w: 1 / d}


@given(
    lines=st.lists(st.lists(st.integers(0, 150), max_size=40), max_size=12),
    window=st.integers(1, 7),
    weighting=st.sampled_from(list(NAIVE_WEIGHTS)),
    memory=st.integers(1, 5000),
)
def test_counts_equal_a_naive_loop_for_any_chunking(lines, window, weighting, memory):
    corpus = wv.Corpus.read([[0, 1], *lines], min_count=1)
    expected = np.zeros([len(corpus.vocabulary)] * 2)
    for line in corpus:
        for i, word in enumerate(line):
            for j, context in enumerate(line):
                if 0 < abs(i - j) <= window:
                    expected[word, context] += NAIVE_WEIGHTS[weighting](abs(i - j), window)
    counts = wv.count_cooccurrences(corpus, window=window, weighting=weighting, memory=memory)
    np.testing.assert_array_equal(counts.toarray(), expected)
    assert counts.has_canonical_format


def test_counts_spill_to_disk_and_span_a_large_vocabulary(monkeypatch):
    monkeypatch.setattr("wv_jax.text.spool.IN_MEMORY_BYTES", 1000)
    ids = np.random.default_rng(0).integers(10_000, size=50_000)
    corpus = wv.Corpus.read([ids], min_count=1)
    counts = wv.count_cooccurrences(corpus, window=1, memory=100_000)
    forward = scipy.sparse.coo_array((np.ones(len(ids) - 1), (corpus.ids[:-1], corpus.ids[1:])), counts.shape)
    assert (counts != forward + forward.T).nnz == 0
    assert not counts.data.flags.owndata


def test_a_pair_seen_more_than_2_to_the_24_times():
    half = 2**23 + 2
    counts = wv.count_cooccurrences(wv.Corpus.read([np.tile(np.int8([0, 1]), half)]), window=1)
    assert int(counts[0, 1]) == 2 * half - 1


@pytest.mark.parametrize(("smoothing", "shift"), [(1, 1), (0.75, 1), (0.75, 2)])
def test_pmi_follows_its_formula(smoothing, shift, monkeypatch):
    monkeypatch.setattr("wv_jax.models.ppmi.ENTRIES_AT_ONCE", 7)
    counts = np.random.default_rng(0).poisson(0.7, (9, 12)) ** 3
    counts[4] = counts[:, 5] = 0
    contexts = counts.sum(0) ** smoothing / (counts.sum(0) ** smoothing).sum()
    with np.errstate(all="ignore"):
        expected = np.where(counts > 0, np.log(counts / counts.sum(1, keepdims=True) / contexts / shift), 0)
    np.testing.assert_allclose(wv.pmi(counts, smoothing=smoothing, shift=shift).toarray(), expected, atol=1e-6)
    np.testing.assert_allclose(wv.ppmi(counts, smoothing=smoothing, shift=shift).toarray(), expected.clip(0), atol=1e-6)


def test_the_worked_ppmi_example(command, template_file, assert_groups, tmp_path):
    textbook = [
        "--model",
        "ppmi-svd",
        "--window",
        "2",
        "--weighting",
        "flat",
        "--smoothing",
        "1",
        "--power",
        "1",
        "--dim",
        "5",
    ]
    assert command.json("train", template_file, "-o", tmp_path / "v.wv", *textbook)["losses"] == []
    vectors = wv.load(tmp_path / "v.wv")
    assert round(vectors.cosine("cat", "dog"), 2) == 1
    assert vectors.cosine("cat", "truck") == pytest.approx(0.02, abs=0.02)
    assert_groups(vectors, ["cat", "truck", "rice"])


def test_sparse_rows_answer_queries_like_dense_ones(template, assert_groups):
    corpus = wv.Corpus.read(template)
    matrix = wv.ppmi(wv.count_cooccurrences(corpus, window=2))
    sparse, dense = wv.SparseEmbeddings(corpus.vocabulary, matrix), wv.Embeddings(corpus.vocabulary, matrix.toarray())
    assert_groups(sparse)
    assert dict(sparse.analogy("dog", "ate", "bus", 29)) == pytest.approx(
        dict(dense.analogy("dog", "ate", "bus", 29)), abs=1e-6
    )


@pytest.mark.parametrize(("shape", "tolerance"), [((60, 40), 1e-4), ((1500, 900), 2e-3), ((900, 1500), 2e-3)])
def test_the_svd_equals_lapacks(shape, tolerance):
    rng = np.random.default_rng(0)
    matrix = scipy.sparse.random_array(shape, density=0.05, rng=rng).toarray() / np.arange(1, shape[1] + 1)
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    signs = np.sign(right[np.arange(8), np.abs(right[:8]).argmax(1)])
    ours = wv.truncated_svd(scipy.sparse.csr_array(matrix), 8)
    np.testing.assert_allclose(ours.singular, singular[:8], rtol=tolerance)
    np.testing.assert_allclose(ours.left, left[:, :8] * signs, atol=tolerance)
    np.testing.assert_allclose(ours.right, right[:8].T * signs, atol=tolerance)


@pytest.mark.parametrize("size", [4, 1500])
def test_components_past_the_rank_are_zero(size):
    matrix = scipy.sparse.csr_array(([3.0, 2.0], ([0, 1], [2, 3])), (size, size))
    left, singular, right = wv.truncated_svd(matrix, 6)
    np.testing.assert_allclose(singular, [3, 2, 0, 0, 0, 0], atol=1e-5)
    np.testing.assert_allclose(left * singular @ right.T, matrix.toarray(), atol=1e-5)


def test_lsa_equals_scikit_learn_and_folds_in_after_loading(template, tmp_path):
    wv.train(["", *template], "lsa", dim=5).save(tmp_path / "lsa.wv")
    ours, new = wv.load(tmp_path / "lsa.wv"), ["The dog ate the bus, the emu said.", ""]
    tfidf = TfidfVectorizer(vocabulary=ours.words)
    peer = TruncatedSVD(5, algorithm="arpack", random_state=0).fit(tfidf.fit_transform(template))
    np.testing.assert_allclose(ours.vectors, peer.components_.T * peer.singular_values_, atol=2e-3)
    np.testing.assert_allclose(ours.tables["documents"], peer.transform(tfidf.transform(["", *template])), atol=1e-3)
    np.testing.assert_allclose(wv.fold_in(ours, new), peer.transform(tfidf.transform(new)), atol=1e-3)


def test_log_entropy_by_hand():
    model = wv.train(["a b b", "a c"], "lsa", weighting="log-entropy", min_count=1, dim=2)
    assert dict(zip(model.words, model.tables["word_weights"], strict=True)) == pytest.approx({"a": 0, "b": 1, "c": 1})
    first, second = wv.fold_in(model, ["b b b c", "c"])
    assert first @ second == pytest.approx(np.log(2) / np.hypot(np.log(4), np.log(2)))


def test_full_rank_sgns_approaches_shifted_pmi():
    """Levy and Goldberg, 2014."""
    rng = np.random.default_rng(0)
    chances, chain = rng.dirichlet(np.full(8, 2.0), 8).cumsum(1), [0]
    for draw in rng.random(60_000):
        chain.append(int(np.searchsorted(chances[chain[-1]], draw)))
    corpus = wv.Corpus.read([chain])
    objective = wv.skipgram(corpus, dim=16, window=1, negative=3, sample=0)
    model = objective.embeddings(wv.fit(objective, optax.sgd(0.005), epochs=20).params)
    counts = wv.count_cooccurrences(corpus, window=1).toarray()
    expected = np.log(counts / counts.sum(1, keepdims=True) / compute_noise_distribution(corpus.vocabulary.counts) / 3)
    np.testing.assert_allclose(wv.pmi(counts, smoothing=0.75, shift=3).toarray(), expected, atol=1e-3)
    assert np.ptp(expected) > 1.5
    np.testing.assert_allclose(model.vectors @ model.tables["output"].T, expected, atol=0.1)


def test_another_models_option_is_passed_over_with_a_warning(template):
    with pytest.warns(wv.WvWarning, match="no use for epochs"):
        assert wv.train(template, "ppmi-svd", epochs=1).vectors.shape == (29, 100)
