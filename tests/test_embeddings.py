import numpy as np
import pytest
from hypothesis import given, strategies as st

import wv_jax as wv


@pytest.fixture
def royals():
    vectors = {"man": [1, 0, 0], "woman": [1, 0.2, 0], "king": [1, 0, 3], "queen": [1, 2, 3], "void": [0, 0, 0]}
    return wv.Embeddings(wv.Vocabulary(vectors), np.array(list(vectors.values())), wv.WordTokenizer())


def test_queries_are_normalised_like_the_corpus(royals):
    assert royals["King!"].tolist() == [1, 0, 3]
    assert royals.cosine("MAN", "king") == pytest.approx(10**-0.5)


def test_analogy_leaves_out_its_inputs_unless_asked(royals):
    assert royals.analogy("man", "woman", "king")[0][0] == "queen"
    assert royals.analogy("man", "woman", "king", keep_inputs=True)[0][0] == "king"


def test_a_zero_vector_has_cosine_zero(royals):
    assert royals.cosine("void", "man") == 0
    assert [cosine for _, cosine in royals.nearest("void")] == [0] * 4


def test_an_unknown_word_suggests_spellings(royals):
    with pytest.raises(KeyError, match="close spellings: queen"):
        royals.nearest("qeen")
    with pytest.raises(wv.InputError, match="one string"):
        royals.nearest_batch("man")


def test_nothing_can_change_under_the_cache():
    source = np.eye(2, dtype=np.float32)
    embeddings = wv.Embeddings(wv.Vocabulary("ab"), source)
    source[0] = 7
    assert embeddings["a"].tolist() == [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        embeddings["a"][0] = 2


@given(st.integers(2, 9000), st.integers(1, 12))
def test_nearest_equals_a_full_sort(size, k):
    vectors = np.random.default_rng(size).normal(size=(size, 6))
    embeddings = wv.Embeddings(wv.Vocabulary(map(str, range(size))), vectors)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for row, found in zip([0, size - 1], embeddings.nearest_batch([0, size - 1], k), strict=True):
        cosines = units @ units[row]
        best = np.sort(np.delete(cosines, row))[::-1][:k]
        np.testing.assert_allclose([cosine for _, cosine in found], best, atol=1e-5)
        np.testing.assert_allclose([cosines[int(word)] for word, _ in found], best, atol=1e-5)


@pytest.fixture(scope="module")
def random_model():
    return wv.Embeddings(wv.Vocabulary(f"w{i}" for i in range(9000)), np.random.default_rng(0).normal(size=(9000, 8)))


def answers(words, scores):
    return dict(zip(words.split(), scores, strict=True))


@pytest.mark.parametrize(
    ("method", "five_terms", "analogy"),
    [
        (
            "add",
            answers(
                "w884 w7701 w8196 w5595 w2366 w2636 w6870",
                [0.95674, 0.94309, 0.93207, 0.91184, 0.90735, 0.9048, 0.90011],
            ),
            answers(
                "w8446 w3024 w1398 w1489 w1027 w3895 w6322 w1525 w3731 w6367",
                [0.93752, 0.9049, 0.90457, 0.89776, 0.88392, 0.87578, 0.86387, 0.8635, 0.86131, 0.86088],
            ),
        ),
        (
            "mul",
            answers(
                "w2636 w3160 w2587 w2618 w884 w4866 w7064", [145.67, 96.238, 52.09, 48.748, 45.932, 44.287, 39.112]
            ),
            answers(
                "w3121 w4776 w6418 w6121 w5853 w7636 w1221 w2843 w5049 w6718",
                [10.772, 4.7012, 4.6881, 4.0608, 3.8983, 3.0474, 3.0008, 2.948, 2.9007, 2.698],
            ),
        ),
    ],
)
def test_queries_equal_gensims(random_model, method, five_terms, analogy):
    """Its answers are recorded from version 4.4.0."""
    found = random_model.query(["w1", "w2", "w3"], ["w4", "w5"], 7, method=method)
    assert dict(found) == pytest.approx(five_terms, rel=1e-3)
    [batched] = random_model.analogy_batch([("w1", "w2", "w3")], method=method)
    assert dict(batched) == pytest.approx(analogy, rel=1e-3)
    words = random_model.words[:6]
    assert random_model.odd_one_out(words) == "w3"
    with pytest.warns(wv.WvWarning, match="emu"):
        assert random_model.nearest("w9", 1, among=[*words, "emu", "w9"])[0][0] == "w0"


def test_alignment_undoes_a_rotation_and_finds_the_word_that_moved(command, random_model, tmp_path):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(8, 8)))[0]
    turned = random_model.vectors @ rotation
    turned[5] *= -1
    wv.Embeddings(wv.Vocabulary(random_model.words[::-1]), turned[::-1]).save(tmp_path / "target.bin")
    random_model.save(tmp_path / "source.wv")
    result = command.json("align", tmp_path / "source.wv", tmp_path / "target.bin", "-o", tmp_path / "out.wv", "-k", 1)
    assert result["moved"] == [["w5", pytest.approx(-1, abs=1e-4)]]
    np.testing.assert_allclose(wv.load(tmp_path / "out.wv")["w6"], turned[6], atol=5e-3)


def test_cosines_hold_at_any_scale():
    model = wv.Embeddings(wv.Vocabulary(["one", "huge", "tiny", "zero"]), np.outer([1, 1e30, 1e-30, 0], [3, 4]))
    assert dict(model.nearest("one")) == pytest.approx({"huge": 1, "tiny": 1, "zero": 0})
    assert model.cosine("huge", "tiny") == pytest.approx(1)
