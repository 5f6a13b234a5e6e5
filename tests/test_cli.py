import os
import subprocess
import sys

import numpy as np
import pytest

import wv_jax as wv

SMALL = ["--dim", 10, "--window", 2, "--sample", 0, "--epochs", 2]


@pytest.fixture
def vectors(tmp_path):
    words = ["man", "woman", "king", "queen", "\x1b[2J[red]"]
    table = np.array([[1, 0, 0], [1, 0.2, 0], [1, 0, 3], [1, 2, 3], [-1, 0, 0]])
    wv.Embeddings(wv.Vocabulary(words), table, wv.WordTokenizer()).save(tmp_path / "v.wv")
    return tmp_path / "v.wv"


@pytest.mark.parametrize(
    ("model", "loss", "name"),
    [
        ("skipgram", "negative", "v.wv"),
        ("skipgram", "softmax", "v.bin"),
        ("cbow", "negative", "v.txt"),
        ("cbow", "softmax", "v.vec"),
    ],
)
def test_train_then_query(command, template, template_file, tmp_path, model, loss, name):
    report = command.json("train", template_file, "-o", tmp_path / name, "--model", model, "--loss", loss, *SMALL)
    assert (report["words"], report["vocabulary"], len(report["losses"])) == (len(" ".join(template).split()), 29, 2)
    assert {word for word, _ in command.json("similar", tmp_path / name, "dog", "-k", 3)["neighbors"]} == {
        "cat",
        "cow",
        "horse",
    }


def test_analogy(command, vectors):
    assert command.json("analogy", vectors, "Man", "woman", "king")["neighbors"][0][0] == "queen"
    assert command.json("analogy", vectors, "man", "woman", "king", "--keep-inputs")["neighbors"][0][0] == "king"


def test_words_stay_text_in_a_table(command, vectors):
    assert "\\x1b[2J[red]  -1.000" in command("similar", vectors, "man")[1]


def test_evaluate(command, vectors, tmp_path):
    (tmp_path / "pairs").write_text("emu cat 3\n")
    (tmp_path / "questions").write_text(": family\nman woman king queen\nman woman boy girl\n")
    results = command.json("evaluate", vectors, "--similarity", tmp_path / "pairs", "--analogy", tmp_path / "questions")
    assert [(r["score"], r["used"], r["total"]) for r in results["results"]] == [(None, 0, 1), (1, 1, 2)]


def test_errors_are_one_message_and_lose_nothing(command, template_file, vectors, tmp_path):
    before, text = vectors.read_bytes(), template_file.read_text()
    (tmp_path / "empty.txt").touch()
    assert "empty.txt holds no words" in command.error("train", tmp_path / "empty.txt", "-o", vectors)
    assert "no such file" in command.error("train", tmp_path / "missing.txt", "-o", vectors)
    assert "ending picks the format" in command.error("train", template_file, "-o", tmp_path / "v.pkl")
    assert "missing or read-only" in command.error("train", template_file, "-o", tmp_path / "no/v.wv")
    assert "one of the inputs" in command.error("train", template_file, "-o", template_file)
    assert "close spellings: queen" in command.error("similar", vectors, "qeen")
    assert (vectors.read_bytes(), template_file.read_text()) == (before, text)


def test_demo_finds_sensible_neighbours(command):
    neighbors = {word: dict(near).keys() for word, near in command.json("demo")["neighbors"].items()}
    assert neighbors["year"] & {"month", "day", "week"}
    assert neighbors["three"] & {"two", "four"}


def test_queries_do_not_import_jax(vectors):
    for arguments in ["--help"], ["similar", vectors, "man"], ["analogy", vectors, "man", "woman", "king"]:
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "wv_jax", *arguments], capture_output=True, check=True
        )
        imported = {line.split(b"|")[-1].strip() for line in run.stderr.splitlines()}
        assert b"typer" in imported
        assert b"jax" not in imported


def test_another_corpus_reuses_the_compiled_programs(template, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("JAX_COMPILATION")}
    cached_programs = []
    for lines in (template, [*template[:2800], *["the emu ate a fig"] * 9]):
        wv.write_lines(tmp_path / "corpus.txt", lines)
        command = [sys.executable, "-m", "wv_jax", "train", "corpus.txt", "-o", "vectors.wv", "--sample", "0"]
        subprocess.run(command, cwd=tmp_path, env=environment | {"WV_CACHE": "cache"}, check=True, capture_output=True)
        cached_programs.append({path.name for path in tmp_path.glob("cache/compiled/*/*")})
    assert any("run_replica" in name for name in cached_programs[0])
    assert cached_programs[1] == cached_programs[0]
