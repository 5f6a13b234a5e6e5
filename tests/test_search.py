import os
import subprocess
import sys

import numpy as np
import pytest

import wv_jax as wv

PASSAGES = ["The dog barked.", "", "A bus and a\ttruck \x1b[2J", "dog, cat"]


@pytest.fixture
def model(tmp_path):
    table = np.array([[1, 0, 0], [1, 0.5, 0], [0, 0, 1], [0, 0.3, 1]])
    wv.Embeddings(wv.Vocabulary(["dog", "cat", "bus", "truck"]), table, wv.WordTokenizer()).save(tmp_path / "v.wv")
    return tmp_path / "v.wv"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "passages.txt").write_text("\ufeff" + "\r\n".join(PASSAGES), "utf-8", newline="")
    return tmp_path / "passages.txt"


def test_embed_gives_a_row_for_each_line(command, model, file, tmp_path):
    command.json("embed", model, file, "-o", tmp_path / "out.npy")
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), [[1, 0, 0], [0, 0, 0], [0, 0.15, 1], [1, 0.25, 0]])
    assert ".npy" in command.error("embed", model, file, "-o", file)
    assert "contextual" in command.error("embed", model, file, "-o", tmp_path / "out.npy", "--layer", 1)


def test_index_add_and_search(command, model, file, tmp_path):
    index = tmp_path / "index"
    command.json("index", model, file, "-o", index)
    hits = command.json("search", index, "Cat?")["hits"]
    assert [(hit["line"], hit["text"]) for hit in hits] == [(4, PASSAGES[3]), (1, PASSAGES[0]), (3, PASSAGES[2])]
    assert hits[1]["score"] == pytest.approx(1 / 1.25**0.5)
    assert "\\x1b[2J" in command("search", index, "bus")[1]
    wv.write_lines(more := tmp_path / "more.txt", ["", "a cat"])
    assert command.json("index", model, more, "-o", index, "--add")["passages"] == 4
    [best] = command.json("search", index, "cat", "-k", 1)["hits"]
    assert (best["line"], best["source"], best["text"]) == (2, str(more), "a cat")
    assert "no word that the model knows" in command.error("search", index, "emu")
    assert "other settings" in command.error("index", model, more, "-o", index, "--add", "--pooling", "sif")
    assert "not an index" in command.error("search", model, "cat")
    assert "no word vectors" in command.error("similar", index, "cat")


def test_an_index_knows_its_model(command, model, file, tiny_bert, tmp_path):
    command.json("index", model, file, "-o", index := tmp_path / "index", "--pooling", "sif")
    before = command.json("search", index, "cat")
    moved = model.rename(tmp_path / "moved.wv")
    assert "--model" in command.error("search", index, "cat")
    assert command.json("search", index, "cat", "--model", moved) == before
    wv.load(moved).transformed(lambda table: table[:, ::-1]).save(model)
    assert "another model" in command.error("search", index, "cat")
    command.json("index", tiny_bert, file, "-o", index, "--layer", 1)
    [best] = command.json("search", index, "dog, cat", "-k", 1)["hits"]
    assert (best["line"], best["score"]) == (4, pytest.approx(1))


def test_neither_a_crash_nor_a_second_writer_loses_passages(model, file, tmp_path):
    wv.Index.build(model, PASSAGES).save(index := tmp_path / "index")
    before = index.read_bytes()
    dying = "import os, sys, wv_jax.cli.main as cli; os.fsync = lambda _: os._exit(9); cli.main(sys.argv[1:])"
    assert subprocess.call([sys.executable, "-c", dying, "index", model, file, "-o", index, "--add"]) == 9
    assert index.read_bytes() == before
    first, second = wv.Index.open(index), wv.Index.open(index)
    first.add(["truck"]).save(index)
    with pytest.raises(wv.InputError, match="another writer"):
        second.add(["cat"]).save(index)
    assert wv.Index.open(index).search("truck", 1) == [(5, pytest.approx(1), "truck", "")]
    os.truncate(index, len(before) - 9)
    with pytest.raises(wv.InputError, match="not a whole"):
        wv.Index.open(index)


@pytest.mark.parametrize("dim", [15, 16])
def test_approximate_search_finds_what_exact_search_does(dim, monkeypatch, tmp_path):
    monkeypatch.setattr("wv_jax.retrieval.index.LARGE", 5000)
    rng = np.random.default_rng(0)
    model = wv.Embeddings(wv.Vocabulary(map(str, range(300))), rng.normal(size=(300, dim)))
    texts = [" ".join(map(str, words)) for words in rng.integers(300, size=(7100, 4))]
    index = wv.Index.build(model, texts[:4000])
    assert not index.cells
    index.add(texts[4000:6000]).add(texts[6000:7000]).save(tmp_path / "index")
    index = wv.Index.open(tmp_path / "index", model)
    assert index.cells.probes < index.cells.index.nlist / 2
    vectors = model.encode(texts)
    cosines = vectors[7000:] @ vectors[:7000].T / np.linalg.norm(vectors[:7000], axis=1)
    found = [{hit.line - 1 for hit in hits} for hits in index.search_batch(texts[7000:])]
    assert (
        np.mean([row in rows for rows, best in zip(found, np.argsort(-cosines), strict=True) for row in best[:10]])
        > 0.95
    )
    assert len(index.search("7", 9000)) == 7000


def test_a_grown_file_adds_only_its_new_lines_and_no_other_file_is_replaced(command, model, file, tmp_path):
    command.json("index", model, file, "-o", index := tmp_path / "index")
    wv.write_lines(file, [*PASSAGES, "truck"])
    for _ in range(2):
        assert command.json("index", model, file, "-o", index, "--add", "--pooling", "mean")["passages"] == 4
    wv.write_lines(notes := tmp_path / "notes", ["keep me"])
    assert "not a whole index" in command.error("index", model, file, "-o", notes)
    assert notes.read_text() == "keep me\n"
    index.write_bytes(index.read_bytes().replace(np.array([1, 3, 4, 5]).tobytes(), bytes(32)))
    assert "damaged" in command.error("search", index, "cat")


def test_weighted_layers_survive_saving(tiny_bert, tmp_path):
    built = wv.Index.build(tiny_bert, ["dog", "the bus", ""], layers={1: 1, -1: 3}).add(["cat"])
    built.save(tmp_path / "index")
    assert wv.Index.open(tmp_path / "index").search("cat") == built.search("cat")
    assert built.search("cat")[0].line == 4
