"""Static vectors as encoders, and the benchmarks that are made of texts."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import ndcg_score

import wv_jax as wv
from wv_jax.analysis.meaning import best_threshold

WORDS = ["the", "cat", "dog", "don't", "café", "東"]
TABLE = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)
COUNTS = [9000, 500, 400, 90, 9, 1]
MODEL = wv.Embeddings(wv.Vocabulary(WORDS, COUNTS), TABLE, wv.WordTokenizer())
PIECES = [*WORDS, "The", "DON’T", "cafe\u0301", "c\u00adat", "emu", " ", " ", ". ", "\n", "\r\n", "\ufeff"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=5))
def test_a_text_is_the_mean_of_its_known_words(texts):
    vectors = MODEL.encode(iter(texts))
    assert vectors.shape == (len(texts), 4)
    for text, vector, words in zip(texts, vectors, MODEL.encode_words(texts), strict=True):
        known = [MODEL[token] for token in MODEL.tokenizer.tokenize(text) if token in WORDS]
        np.testing.assert_allclose(vector, np.mean(known or [np.zeros(4)], axis=0), atol=1e-5)
        np.testing.assert_allclose(words.vectors.sum(axis=0), vector * len(known), atol=1e-5)


def test_imported_vectors_meet_raw_text():
    model = wv.Embeddings(wv.Vocabulary(["c++", "Paris", "apple", "Apple"]), np.eye(4))
    assert model.encode(["c++ in PARIS, Apple!", "(apple)"]).round(2).tolist() == [
        pytest.approx([0.33, 0.33, 0, 0.33]),
        [0, 0, 1, 0],
    ]
    with pytest.raises(wv.InputError, match="put it in a list"):
        model.encode("apple")


def test_lsa_folds_in_and_fasttext_builds_unknown_words(template):
    lsa = wv.train(template, "lsa", dim=5)
    np.testing.assert_allclose(lsa.encode(template[:9]), lsa.tables["documents"][:9], atol=1e-5)
    model = wv.train(template, "fasttext", dim=8, sample=0, epochs=1)
    np.testing.assert_allclose(
        model.encode(["dogs cheeese qqq cat"])[0], model.lookup(["dogs", "cheeese", "cat"]).mean(0), atol=1e-6
    )


def test_sif_is_the_papers_algorithm():
    texts = [" ".join(np.random.default_rng(seed).choice(WORDS, 4)) for seed in range(20)]
    weights = dict(zip(WORDS, 1e-3 / (1e-3 + np.array(COUNTS) / 10_000), strict=True))
    means = np.array([np.mean([weights[word] * MODEL[word] for word in text.split()], axis=0) for text in texts])
    first = np.linalg.svd(means)[2][0]
    np.testing.assert_allclose(
        wv.Sif(MODEL, fit_to=texts).encode(texts), means - np.outer(means @ first, first), atol=1e-5
    )
    typical = " ".join(np.repeat(WORDS, COUNTS))
    np.testing.assert_allclose(wv.Sif(MODEL).encode([typical]), 0, atol=1e-6)


PAIRS = [
    ("The cat, the dog.", 'A "cat" sat.', 2.5),
    ("the dog", "a café; 東", 0.0),
    ("a cat", "the cat", 5.0),
    ("an emu", "the cat", 1.0),
    ("the dog", "a cat", 3.0),
]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0},{1},{2}"),
        ("\ufeffMy pairs\r\n\r\nSentence1;Sentence2;Score\r\n", "{0};{1};{2}\r\n;;\r"),
        ("sentence1\tsentence2\tscore\tnote\n", "{0}\t{1}\t{2}\tabout {0} and about {1}"),
        ("", "captions\tMSRvid\t2012\t0001\t{2}\t{0}\t{1}"),
        ("index\tgenre\tsentence1\tsentence2\tscore\n", "7\tnews\t{0}\t{1}\t{2}"),
    ],
)
def test_sentence_pairs_in_any_edition(tmp_path, header, row):
    def cell(value):
        return value if "\t" in row else '"' + str(value).replace('"', '""') + '"'

    (tmp_path / "sts").write_text(
        header + "".join(row.format(*map(cell, pair)) + "\n" for pair in PAIRS), "utf-8", newline=""
    )
    assert wv.read_sentence_pairs(tmp_path / "sts") == PAIRS


def test_sentence_scores_equal_scipys_and_comparisons_share_their_items():
    covered = [pair for pair in PAIRS if "emu" not in pair[0]]
    cosines = [np.sum(np.prod([v / np.linalg.norm(v) for v in MODEL.encode(pair[:2])], axis=0)) for pair in covered]
    score = wv.evaluate_sentences(MODEL, PAIRS)
    assert (score.score, score.used, score.total) == (
        pytest.approx(spearmanr(cosines, [p[2] for p in covered])[0]),
        4,
        5,
    )
    other = wv.Embeddings(wv.Vocabulary(["cat", "dog", "emu"]), TABLE[:3])
    assert [each.score.used for each in wv.compare([MODEL, other], sentences=PAIRS)] == [3, 3]


@given(st.lists(st.tuples(st.sampled_from([0.1, 0.2, 0.5, 0.9, 1]), st.booleans()), min_size=1))
def test_the_threshold_is_the_best_there_is(items):
    def right(threshold):
        return sum((cosine >= threshold) == same for cosine, same in items)

    assert right(best_threshold(np.array(items, float))) == max(map(right, np.arange(0, 1.2, 0.07)))


def test_wic_through_the_command(command, tmp_path):
    MODEL.save(tmp_path / "v.wv")
    rows = ["cat\tN\t1-0\tthe cat .\tCat the dog", "cat\tN\t0-2\tcat .\tthe , dog", "emu\tN\t0-0\temu .\temu"] * 10
    wv.write_lines(file := tmp_path / "dev.data.txt", rows)
    wv.write_lines(tmp_path / "dev.gold.txt", ["T", "F", "T"] * 10)
    for flags in [], ["--wic-train", file]:
        [result] = command.json("evaluate", tmp_path / "v.wv", "--wic", file, *flags)["results"]
        assert (result["score"], result["used"], result["total"]) == (1, 20, 30)
    wv.write_lines(tmp_path / "dev.gold.txt", ["T"])
    assert "has 30 rows" in command.error("evaluate", tmp_path / "v.wv", "--wic", file)


def test_retrieval_equals_scikit_learns_ndcg_of_cosines_and_of_naive_bm25(command, tmp_path):
    rng = np.random.default_rng(0)
    documents, queries = ([" ".join(rng.choice(WORDS, n)) for n in sizes] for sizes in (range(5, 35), [3, 4, 5]))
    grades = rng.choice([-1, 1, 2, 3, 4], (3, 30))
    for name, texts in {"cran.all.30": documents, "cran.qry": queries}.items():
        wv.write_lines(
            tmp_path / name,
            (f".I {(i + 1) * (7 if texts is queries else 1)}\n.T\ndog\n.W\n{text}" for i, text in enumerate(texts)),
        )
    wv.write_lines(tmp_path / "cranqrel", (f"{q + 1} {d + 1} {grade} " for (q, d), grade in np.ndenumerate(grades)))
    MODEL.save(tmp_path / "v.wv")
    [result] = command.json("evaluate", tmp_path / "v.wv", "--retrieval", tmp_path)["results"]

    def bm25(word, words):
        having, count = sum(word in text.split() for text in documents), words.count(word)
        return (
            math.log(1 + (30.5 - having) / (having + 0.5)) * count / (count + 1.2 * (0.25 + 0.75 * len(words) / 19.5))
        )

    gains, vectors = np.where(grades > 0, 5 - grades, 0), MODEL.encode(documents)
    cosines = MODEL.encode(queries) @ vectors.T / np.linalg.norm(vectors, axis=1)
    keywords = [[sum(bm25(word, text.split()) for word in query.split()) for text in documents] for query in queries]
    assert result["score"] == pytest.approx(ndcg_score(gains, cosines, k=10))
    assert result["beside"]["keyword baseline"]["score"] == pytest.approx(ndcg_score(gains, keywords, k=10))


def test_the_real_benchmarks_are_read_whole(data):
    assert len(wv.read_sentence_pairs(data / "eval/sentences/stsb-en-dev.csv")) == 1500
    senses = wv.read_senses(data / "eval/context/wic/train.data.txt")
    assert (len(senses), sum(pair.same for pair in senses)) == (5428, 2714)
    documents, queries, gains = wv.read_collection(data / "eval/retrieval")
    assert (len(documents), len(queries), sum(map(len, gains))) == (1400, 225, 1837)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("id,sentence1,sentence2\n1,a b,c d\n2,e f,g h", "cannot tell"), ("a b,c d,n/a\ne f,g h,1\ni j,k l,2", "line 1")],
)
def test_sentence_pairs_without_a_score_are_refused(tmp_path, text, cause):
    (tmp_path / "sts").write_text(text)
    with pytest.raises(wv.InputError, match=cause):
        wv.read_sentence_pairs(tmp_path / "sts")
