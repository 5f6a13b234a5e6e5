import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import wv_jax as wv
from wv_jax.analysis.benchmark_files import Pair, Question
from wv_jax.analysis.resampling import spearman

PAIRS = [("cat", "dog", 7.5), ("Car", "bus", 6.0), ("cat", "bus", 1.25)]
TABS = "cat\tdog\t7.5\nCar\tbus\t6\ncat\tbus\t1.25\n"


def written(tmp_path, text):
    (tmp_path / "benchmark").write_bytes(text.encode())
    return tmp_path / "benchmark"


@pytest.mark.parametrize(
    "text",
    [
        TABS,
        "\ufeff" + TABS.replace("\n", "\r\n\r\n"),
        TABS.replace("\t", "  "),
        "Word 1,Word 2,Human (mean)\n" + TABS.replace("\t", ","),
        "My ratings;;\n;;\nw1;w2;score\n" + TABS.replace("\t", ";").replace(".", ",") + ";;\n",
        "# made in 2020 by 3\n" + TABS + "# the end\n",
        "Ratings of May 2020\n" + TABS,
        '"cat","dog","7.5"\n"Car","bus","6"\n"cat","bus","1.25"\n',
        "word1\tword2\tPOS\tSimLex999\tconc\ncat\tdog\tN\t7.5\t1\nCar\tbus\tN\t6\t2\ncat\tbus\tN\t1.25\t3\n",
        "id,word1,word2,rating1,sim_sd,mean\np1,cat,dog,1,1,7.5\np2,Car,bus,2,1,6\np3,cat,bus,3,1,1.25\n",
        ",word1,word2,similarity\n0,cat,dog,7.5\n1,Car,bus,6\n2,cat,bus,1.25\n",
    ],
)
def test_pairs_as_people_save_them(tmp_path, text):
    assert wv.read_pairs(written(tmp_path, text)) == PAIRS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABS + "cat\tcow\n", "line 4"),
        (TABS + "cat\tcow\thigh\n", "line 4"),
        ("cat\tcow\tNA\n" + TABS, "line 1"),
        ("w1\tw2\tscore\ncat\tcow\t\n" + TABS, "line 2"),
        ("a b 1 2\nc d 3 4\n", "which of 4"),
        ("", "empty"),
    ],
)
def test_bad_pairs_name_the_line(tmp_path, text, cause):
    with pytest.raises(wv.InputError, match=cause):
        wv.read_pairs(written(tmp_path, text))


@pytest.mark.parametrize("start", ["", "Analogies\n", "# four words a row\n", "word1 word2 word3 word4\n"])
@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_questions_as_people_save_them(tmp_path, start, separator):
    text = start.replace(" ", separator) + ": family\n" + "man woman king queen\r\n".replace(" ", separator)
    assert wv.read_questions(written(tmp_path, text)) == [("family", "man", "woman", "king", ("queen",))]
    with pytest.raises(wv.InputError, match="expected four words"):
        wv.read_questions(written(tmp_path, text + "too few\n"))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 3))))
def test_weighted_spearman_equals_scipy_on_repeated_items(items):
    x, y, weights = np.array([*items, (0, 1, 1), (2, 0, 1)]).T
    assert spearman(np.c_[x, y], weights[None]) == pytest.approx([spearmanr(x.repeat(weights), y.repeat(weights))[0]])


def test_coverage_and_no_score_without_any():
    embeddings = wv.Embeddings(wv.Vocabulary(["cat", "dog", "car", "bus"]), np.array([[1, 0], [9, 1], [1, 2], [0, 1]]))
    score = wv.evaluate_similarity(embeddings, [Pair(*pair) for pair in [*PAIRS, ("emu", "cat", 3)]])
    assert (score.score, score.used, score.total) == (1, 3, 4)
    assert wv.evaluate_similarity(embeddings, [Pair("emu", "cat", 3)]) == (None, None, None, 0, 1)
    assert wv.evaluate_analogies(embeddings, [Question("", "a", "b", "c", ("d",))]) == (None, None, None, 0, 1)


def test_scores_equal_gensims(data):
    """Its scores are recorded from version 4.4.0."""
    ours = wv.load(data / "vectors/GoogleNews-vectors-negative300-bolukbasi.bin")
    pairs, questions = data / "eval/similarity/EN-WS-353-ALL.txt", data / "eval/analogy/questions-words.txt"
    assert wv.evaluate_similarity(ours, wv.read_pairs(pairs)).score == pytest.approx(0.68827, abs=1e-4)
    score, expected = wv.evaluate_analogies(ours, wv.read_questions(questions), top=5000), 1877 / 2452
    assert (score.score, score.used) == (pytest.approx(expected), 2452)
    assert score.high - score.low == pytest.approx(3.92 * (expected * (1 - expected) / score.used) ** 0.5, rel=0.15)


def test_bats_layout(tmp_path):
    (tmp_path / "plural.txt").write_bytes(b"cat\tcats\r\n\r\nfish\tfish/fishes/\r\n")
    (tmp_path / "metadata.json").write_text("{}")
    assert wv.read_questions(tmp_path) == [
        ("plural", "cat", "cats", "fish", ("fish", "fishes")),
        ("plural", "fish", "fish", "cat", ("cats",)),
    ]


def test_the_analogy_report_equals_single_queries():
    rng = np.random.default_rng(0)
    model = wv.Embeddings(wv.Vocabulary(f"w{i}" for i in range(1200)), rng.normal(size=(1200, 30)))
    questions, usual, allowed, lazy = [], [], [], []
    for number, (a, b, c) in enumerate(rng.choice(model.words, (90, 3), replace=False).tolist()):
        guesses = [model.analogy(a, b, c)[0][0], model.analogy(a, b, c, keep_inputs=True)[0][0], model.nearest(c)[0][0]]
        questions.append(Question("even" if number % 2 == 0 else "odd", a.upper(), b, c, (guesses[number % 3],)))
        for marks, guess in zip((usual, allowed, lazy), guesses, strict=True):
            marks.append(guess == guesses[number % 3])
    report = wv.report_analogies(model, [*questions, Question("odd", "emu", "w1", "w2", ("w3",))])
    assert [score.score for score in report[:3]] == pytest.approx(np.mean([usual, allowed, lazy], axis=1))
    assert report.relations["odd"][::3] == (pytest.approx(np.mean(usual[1::2])), 45)
    assert report.relations["odd"].total == 46
    common = [max(model.row(w.lower()) for w in (q.a, q.b, q.c, *q.answers)) < 1000 for q in questions]
    assert report.bands["ranks 1 to 1,000"].score == pytest.approx(np.mean(usual, where=common))


@pytest.mark.parametrize(
    "text",
    [
        "1 good, very\n0 bad\n1 fine\n0 poor\n",
        "Film reviews\n1 good, very\n0 bad\n# checked\n1 fine\n0 poor\n",
        "id;text;label\n7;good, very;1\n8;bad;0\n9;fine;1\n10;poor;0\n",
        "sentence\tlabel\r\ngood, very\t1\r\nbad\t0\r\n\r\nfine\t1\r\npoor\t0\r\n",
        '\ufeffReviews,\nlabel,text\n1,"good, very"\n0,bad\n1,fine\n0,poor\n',
    ],
)
def test_examples_as_people_save_them(tmp_path, text):
    assert wv.read_examples(written(tmp_path, text)) == [
        ("1", "good, very"),
        ("0", "bad"),
        ("1", "fine"),
        ("0", "poor"),
    ]


def test_the_probe_equals_scikit_learns():
    rng = np.random.default_rng(0)
    model = wv.Embeddings(wv.Vocabulary(f"w{i}" for i in range(30)), rng.normal(size=(30, 5)))
    texts = [rng.choice(model.words, 4).tolist() for _ in range(200)]
    labels, joined = [str(int(text[0][1:]) % 3) for text in texts], [" ".join(text) + " emu" for text in texts]
    means = np.array([model.lookup(text).mean(0) for text in texts])
    for embeddings, features in [(model, scale(means.astype(float))), (None, CountVectorizer().fit_transform(joined))]:
        expected = LogisticRegression(tol=1e-8, max_iter=999).fit(features, labels).predict_proba(features)
        np.testing.assert_allclose(
            wv.train_probe(embeddings, list(zip(labels, joined, strict=True)))(joined), expected, atol=5e-3
        )


def test_comparing_is_paired_and_on_the_shared_words(command, tmp_path):
    rng = np.random.default_rng(0)
    words, table = [f"w{i}" for i in range(200)], rng.normal(size=(200, 20))
    truth = wv.Embeddings(wv.Vocabulary(words), table)
    pairs = [(a, b, truth.cosine(a, b) + 0.2 * rng.normal()) for a, b in rng.choice(words, (600, 2)) if a != b]
    written(tmp_path, "".join(f"{a} {b} {score}\n" for a, b, score in pairs))
    truth.save(tmp_path / "a.wv")
    noisy = table + 0.3 * rng.normal(size=table.shape)
    wv.Embeddings(wv.Vocabulary(word.upper() for word in words[:0:-1]), noisy[:0:-1]).save(tmp_path / "b.wv")
    files = [tmp_path / name for name in ("a.wv", "b.wv", "a.wv")]
    first, second, same = command.json("evaluate", *files, "--similarity", tmp_path / "benchmark")["results"]
    assert first["used"] == second["used"] == sum("w0" not in pair for pair in pairs)
    assert second["against_first"]["difference"] == pytest.approx(second["score"] - first["score"])
    assert second["high"] > first["low"]  # the intervals overlap, and yet
    assert second["against_first"]["p_value"] < 0.01
    assert same["against_first"] == {"difference": 0, "low": 0, "high": 0, "p_value": 1}


def test_a_rare_label_and_a_text_of_several_lines_are_kept(tmp_path):
    text = '1,"good\nenough"\n0,bad\n0,awful\n0,dull\n'
    assert wv.read_examples(written(tmp_path, text))[:2] == [("1", "good\nenough"), ("0", "bad")]


def test_the_published_classification_sets(data):
    for name, size, labels in [("TREC.train.all", 5452, 6), ("stsa.binary.train", 6920, 2)]:
        examples = wv.read_examples(data / "eval/classify" / name, "latin-1")
        assert (len(examples), len({label for label, _ in examples})) == (size, labels)
