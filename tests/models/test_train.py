import os
import subprocess
import sys
import unicodedata

import numpy as np
import optax
import pytest
from scipy.special import xlogy

import wv_jax as wv
from wv_jax.training.optimizers import DEFAULT_LEARNING_RATES

SMALL = {"dim": 10, "window": 2, "sample": 0, "epochs": 2}
TEXTBOOK = {"rate_exponent": 0, "output_rate_factor": 1, "bias_column": False}


def list_window_pairs(template):
    lines = [line.split() for line in template]
    return [(w, c) for line in lines for i, w in enumerate(line) for j, c in enumerate(line) if 0 < abs(j - i) < 3]


def test_the_worked_sgns_example(template, assert_groups):
    fixed = wv.train(template, **SMALL, learning_rate=0.025, dynamic_window=False)
    assert len(fixed) == 29
    assert_groups(fixed)
    assert np.mean(fixed.metadata["losses"]) == pytest.approx(2.0, abs=0.1)

    # No model can beat the one that scores each pair by its exact odds against the noise.
    seen = np.zeros((29, 29))
    np.add.at(seen, tuple(map(fixed.vocabulary.encode, zip(*list_window_pairs(template), strict=True))), 1)
    odds = fixed.vocabulary.counts**0.75
    noise = 5 * seen.sum(1, keepdims=True) * odds / odds.sum()
    floor = -(xlogy(seen, seen / (seen + noise)) + xlogy(noise, noise / (seen + noise))).sum() / seen.sum()
    assert floor < fixed.metadata["losses"][-1] < floor + 0.1

    assert wv.train(template, **SMALL, learning_rate=0.025).metadata["losses"][-1] == pytest.approx(1.8, abs=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "cbow"},
        {"model": "cbow", "loss": "softmax"},
        {"loss": "softmax"},
        {"window": 15, "negative": 15, "dim": 100},
        {"model": "cbow", "window": 15, "negative": 15, "dim": 100},
        {"dim": 50},
        {"model": "cbow", "dim": 50},
        {"execution": wv.ExecutionConfig.for_backend("gpu")},
        {"batch_size": 1},
        {"batch_size": 1_000_000},
        {"optimizer": optax.adam(0.02)},
    ],
    ids=lambda options: str(options).partition("(")[0],
)
def test_settings_learn_the_groups(template, assert_groups, options):
    embeddings = wv.train(template, **SMALL | options)
    assert embeddings.metadata["losses"][1] < embeddings.metadata["losses"][0]
    assert_groups(embeddings)


@pytest.mark.parametrize("name", DEFAULT_LEARNING_RATES)
def test_named_optimizers_learn_at_their_usual_rates(template, assert_groups, name):
    assert_groups(wv.train(template, **SMALL | {"epochs": 5}, optimizer=name))


def test_little_text_warns_how_little_is_left(template):
    with pytest.warns(wv.WvWarning, match=r"only about \d+ of 1,\d+ words"):
        wv.train(template[:200])


def test_the_same_text_and_seed_give_the_same_bytes(template, tmp_path):
    text = "\n".join(template).replace("barn", "café")
    messy = "\ufeff" + unicodedata.normalize("NFD", text).replace("\n", "\r\n\r\n")

    def trained(text, seed):
        (tmp_path / "in.txt").write_bytes(text.encode())
        wv.train(tmp_path / "in.txt", **SMALL, seed=seed).save(tmp_path / "out.wv")
        return (tmp_path / "out.wv").read_bytes()

    assert trained(text, 1) == trained(messy, 1)
    assert not np.allclose(wv.load(tmp_path / "out.wv").vectors.copy(), wv.train([text], **SMALL, seed=2).vectors)


def test_a_generator_feeds_every_epoch(template):
    np.testing.assert_array_equal(wv.train(iter(template), **SMALL).vectors, wv.train(template, **SMALL).vectors)


def test_integer_ids_train_and_are_looked_up(template):
    ids = {word: 1000 + i for i, word in enumerate(sorted({w for line in template for w in line.split()}))}
    embeddings = wv.train([[ids[word] for word in line.split()] for line in template], **SMALL)
    assert {int(near) for near, _ in embeddings.nearest(ids["dog"], 3)} == {ids["cat"], ids["horse"], ids["cow"]}
    assert embeddings[np.int64(ids["dog"])].shape == (10,)


def test_explicit_pairs(template, assert_groups):
    lines = [line.split() for line in template]
    pairs = [
        (w, f"{j - i}:{c}")
        for line in lines
        for i, w in enumerate(line)
        for j, c in enumerate(line)
        if 0 < abs(j - i) < 3
    ]
    objective = wv.skipgram_pairs(iter(pairs), dim=10)
    embeddings = objective.embeddings(wv.fit(objective, optax.sgd(0.05), epochs=2).params)
    assert len(embeddings) == 29
    assert_groups(embeddings)
    scores = dict(zip(embeddings.metadata["contexts"], embeddings.tables["output"] @ embeddings["dog"], strict=True))
    assert scores["1:slept"] > 0 > scores["1:needs"]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (["word"] * 9 + ["other"] * 9, {}, "one word long"),
        (["word word"] * 9, {}, "the one word 'word'"),
        (["a b"] * 9, {"dim": 0}, "dim must be from 1"),
        (["a b"] * 9, {"dim": 2.5}, "dim must be a whole number"),
        (["a b"] * 9, {"size": 5}, "takes no size"),
        (["a b"] * 9, {"model": "elmo"}, "model must be one of"),
        (["a b"] * 9, {"sample": 0, "batch_size": 0}, "batch_size must be at least 1"),
        (["a b"] * 9, {"sample": 0, "learning_rate": -1}, "learning_rate must be above 0"),
    ],
)
def test_unusable_input_names_the_cause(source, options, cause):
    with pytest.raises(wv.InputError, match=cause):
        wv.train(source, **options)


@pytest.mark.parametrize("setting", [{"window": 5000}, {"optimizer": "sdg"}, {"model": "glove", "x_max": np.inf}])
def test_settings_are_checked_before_any_text_is_read(setting):
    with pytest.raises(wv.InputError, match=f"{list(setting)[-1]} must be"):
        wv.train(iter(lambda: pytest.fail("the text was read"), None), **setting)


@pytest.mark.parametrize("model", ["skipgram", "cbow", "fasttext"])
def test_optax_sgd_equals_sgd_by_name(template, model):
    settings = SMALL | {"dim": 20}
    actual = wv.train(template, model, **settings, optimizer=optax.sgd(0.05))
    expected = wv.train(template, model, **settings, optimizer="sgd", learning_rate=0.05)
    np.testing.assert_array_equal(actual.vectors, expected.vectors)


def test_textbook_settings_equal_plain_sgd_without_padding(template):
    corpus = wv.Corpus.read(template)
    actual = wv.train(corpus, dim=20, sample=0, epochs=1, learning_rate=0.025, **TEXTBOOK)
    expected, _ = wv.fit(wv.skipgram(corpus, dim=20, sample=0), optax.sgd(0.025), epochs=1)
    np.testing.assert_allclose(actual.vectors, expected.input, atol=1e-3)
    np.testing.assert_allclose(actual.tables["output"], expected.output, atol=1e-3)


@pytest.mark.parametrize("model", ["skipgram", "cbow", "fasttext", "glove", "bilm", "lsa"])
def test_recorded_settings_are_resolved_and_reproduce_the_model(template, model):
    expected = wv.train(template * 8, model, dim=16)
    settings = expected.metadata["settings"]
    assert {name for name, value in settings.items() if value is None} == {"max_vocab", "unknown"}
    assert settings.get("devices", 1) == 1
    np.testing.assert_array_equal(wv.train(template * 8, model, **settings).vectors, expected.vectors)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="the platform cannot restrict a process's cores")
@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_output_does_not_depend_on_the_core_count(model, tmp_path):
    rows = np.random.default_rng(0).zipf(1.2, (400, 500)) % 5000
    wv.write_lines(tmp_path / "corpus.txt", (" ".join(map(str, row)) for row in rows))
    script = f"""
import os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
import wv_jax as wv, wv_jax.training.config
wv_jax.training.config.MIN_STEPS_PER_EPOCH = 1
wv.train("corpus.txt", "{model}", epochs=1).save(sys.argv[1] + ".wv")
"""
    for count in ("1", "8"):
        environment = os.environ | {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": count, "JAX_ENABLE_COMPILATION_CACHE": "0"}
        subprocess.run([sys.executable, "-c", script, count], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "1.wv").read_bytes() == (tmp_path / "8.wv").read_bytes()


@pytest.mark.parametrize("is_notebook", [False, True])
def test_progress_bar_appears_only_in_an_interactive_session(template, is_notebook, capsys, monkeypatch):
    if is_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    wv.train(template, **SMALL, callback=lambda _: None)
    assert not capsys.readouterr().err
    wv.train(template, **SMALL)
    assert ("%|" in capsys.readouterr().err) == is_notebook
