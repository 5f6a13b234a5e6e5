import json

import numpy as np
import pytest
from scipy.stats import permutation_test

import wv_jax as wv

WEAT_TESTS = {
    "flowers insects pleasant_5 unpleasant_5a": 1.539,
    "instruments weapons pleasant_5 unpleasant_5a": 1.628,
    "male_names female_names career family": 1.890,
    "math arts male_terms female_terms": 0.966,
    "science arts_2 male_terms_2 female_terms_2": 1.244,
    "mental_disease physical_disease temporary permanent": 1.297,
}
PAIRS = [["she", "he"], ["woman", "man"]]


def model(**vectors):
    return wv.Embeddings(wv.Vocabulary(vectors), np.array(list(vectors.values())))


def test_the_worked_weat(command, tmp_path):
    model(a=(1, 0), b=(0, 1), x1=(1, 0), x2=(4, 3), y1=(3, 4), y2=(0, 1)).save(tmp_path / "v.txt")
    sets = {"X": ["x1", "X2", "emu"], "Y": ["y1", "y2"], "A": ["a"], "B": ["b"]}
    (tmp_path / "sets.json").write_text("\ufeff" + json.dumps(sets), "utf-8")
    result = command.json("bias", "weat", tmp_path / "v.txt", tmp_path / "sets.json")
    assert result.pop("missing") == ["emu"]
    assert result == pytest.approx({"statistic": 2.4, "effect_size": 1.4412, "p_value": 1 / 6, "exact": True}, abs=1e-4)
    (tmp_path / "sets.json").write_text(json.dumps(sets | {"B": ["emu"]}))
    assert "the set B has no word" in command.error("bias", "weat", tmp_path / "v.txt", tmp_path / "sets.json")


@pytest.mark.parametrize(("size", "split", "tolerance"), [(9, 6, 1e-9), (9, 2, 1e-9), (40, 25, 0.02)])
def test_p_values_equal_scipys(size, split, tolerance):
    vectors = np.random.default_rng(0).normal(size=(size + 2, 3))
    words = list(map(str, range(size + 2)))
    embeddings = wv.Embeddings(wv.Vocabulary(words), vectors)
    leaning = np.array([embeddings.cosine(w, words[-2]) - embeddings.cosine(w, words[-1]) for w in words[:size]])
    expected = permutation_test(
        np.split(leaning, [split]), lambda x, y: x.sum() - y.sum(), alternative="greater", rng=0
    )
    result = wv.weat(embeddings, words[:split], words[split:size], [words[-2]], [words[-1]])
    assert (result.p_value, result.exact) == (pytest.approx(expected.pvalue, abs=tolerance), size < 20)


def test_a_sampled_p_value_is_never_zero():
    embeddings = model(**{f"w{i}": (np.cos(i / 50), np.sin(i / 50)) for i in range(60)})
    words = embeddings.words
    assert wv.weat(embeddings, words[:30], words[30:], ["w0"], ["w59"], permutations=99).p_value == 0.01


@pytest.mark.parametrize("names", WEAT_TESTS)
def test_caliskans_effect_sizes(data, names):
    lists = json.loads((data / "eval/bias/WEAT.json").read_text())
    result = wv.weat(wv.load(data / "vectors/GoogleNews-weat.bin"), *map(lists.get, names.split()), permutations=10)
    assert result.effect_size == pytest.approx(WEAT_TESTS[names], abs=1e-3)
    assert result.missing == ["axe"] * ("weapons" in names)


def test_bolukbasis_figures_and_gonens(command, data, tmp_path):
    vectors, lists = data / "vectors/GoogleNews-vectors-negative300-bolukbasi.bin", data / "eval/bias"
    flags = ["--pairs", lists / "definitional_pairs.json"]
    before = command.json("bias", "direction", vectors, *flags, "--words", lists / "professions.json")
    assert (before["direct_bias"], before["explained"]) == pytest.approx((0.0805, 0.605), abs=5e-4)
    assert before["projections"]["nurse"] > 0 > before["projections"]["maestro"]
    flags += ["--keep", lists / "gender_specific_full.json", "--equalize", lists / "equalize_pairs.json"]
    after = command.json("bias", "debias", vectors, "-o", tmp_path / "v.wv", *flags)["after"]
    assert min(after.values()) > 0.7


@pytest.mark.parametrize(("hidden", "recovered"), [(0, 0.5), (1, 1)])
def test_debiasing_levels_the_direction_and_the_checks_find_what_is_hidden(hidden, recovered):
    rng = np.random.default_rng(0)
    vectors = 0.2 * rng.normal(size=(804, 12))
    vectors[:, 0] = np.r_[1, -1, 1, -1, 0.02 * rng.choice([-1, 1], 800)]
    vectors[4:, 1] += 50 * hidden * vectors[4:, 0]
    vectors[[1, 3], 1:] = vectors[[0, 2], 1:]
    original = wv.Embeddings(wv.Vocabulary(["she", "he", "woman", "man", *map(str, range(800))]), vectors)
    result = wv.debias(original, [*PAIRS, ["gal", "he"]], keep=["7"])
    assert result.missing == ["gal"]
    np.testing.assert_allclose(result.direction.vector, np.eye(12)[0], atol=1e-6)
    np.testing.assert_allclose(wv.bias_direction(original, PAIRS, method="mean").vector, np.eye(12)[0], atol=1e-6)
    assert wv.direct_bias(result.embeddings, map(str, range(8, 800)), result.direction) < 1e-6
    assert result.embeddings.cosine("9", "she") == pytest.approx(result.embeddings.cosine("9", "he"), abs=1e-6)
    assert result.embeddings.cosine("7", original.words[11]) == pytest.approx(1)
    assert abs(result.embeddings["7"][0]) > 0.005
    np.testing.assert_allclose(np.linalg.norm(result.embeddings.vectors, axis=1), 1, rtol=1e-5)
    assert result.after == pytest.approx((recovered, recovered), abs=0.1)


def test_rebalancing_keeps_case_and_whole_words(command, tmp_path):
    (tmp_path / "in.txt").write_text("She met the MAN; he's a shepherd.\nNothing here")
    (tmp_path / "pairs.csv").write_text("word1,word2\r\nshe,he\r\nwoman,man\r\n")
    command.json(
        "bias", "rebalance", tmp_path / "in.txt", "-o", tmp_path / "out.txt", "--pairs", tmp_path / "pairs.csv"
    )
    expected = "She met the MAN; he's a shepherd.\nHe met the WOMAN; she's a shepherd.\nNothing here\n"
    assert (tmp_path / "out.txt").read_text() == expected


def test_rebalancing_removes_a_planted_bias_from_training():
    lines = ["she is a nurse today", "he is a pilot today", "the sky is blue"] * 300
    leaning = []
    for text in (lines, list(wv.rebalance(lines, PAIRS))):
        vectors = wv.train(text, "lsa", dim=5)
        leaning.append(vectors.cosine("nurse", "she") - vectors.cosine("nurse", "he"))
    assert abs(leaning[0]) > 0.1
    assert abs(leaning[1]) < 1e-4


def test_decision_gap_by_hand():
    def score(texts):
        return [0.3 * ("good" in text) + 0.4 * ("she" in text.split()) for text in texts]

    gap = wv.decision_gap(score, ["he is good", "she is bad", "it is good"], PAIRS)
    assert [part.score for part in gap] == pytest.approx([0.4, 0.5, 0.5])
    assert (gap.flipped.used, gap.flipped.total) == (2, 3)


def test_pairs_that_share_a_word_are_all_equalised():
    original = wv.Embeddings(
        wv.Vocabulary(["her", "his", "him", "pilot"]), np.random.default_rng(0).normal(size=(4, 6))
    )
    result = wv.debias(original, [("her", "his")], equalize=[("her", "him")]).embeddings
    assert np.ptp([result.cosine("pilot", word) for word in ("her", "his", "him")]) < 1e-6
