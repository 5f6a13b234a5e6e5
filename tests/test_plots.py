import itertools
import json
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import wv_jax as wv


@pytest.fixture(scope="module")
def vectors(template):
    return wv.train(template, dim=10, window=2, sample=0, epochs=3)


def test_labels_do_not_overlap_even_where_points_do(vectors):
    figure = wv.plot_words(vectors)
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    assert sorted(label.get_text() for label in labels) == sorted(vectors.words)
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in itertools.combinations(labels, 2))


def test_words_stay_text(tmp_path):
    words = ["$x^$", "<script>", "a\nb"]
    wv.save_figure(wv.plot_words(wv.Embeddings(wv.Vocabulary(words), np.eye(3))), tmp_path / "p.svg")
    assert {"$x^$", "<script>", "a\\nb"} <= set(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())


def test_the_command_draws_each_kind(command, vectors, tmp_path, monkeypatch):
    vectors.save(path := tmp_path / "v.wv")
    (tmp_path / "pairs.json").write_text(json.dumps([["dog", "bus"]]))
    for flags, text in [
        (["dog"], "dog"),
        (["dog", "bus", "--neighbors", 3], "truck"),
        (["cat", "van", "--pairs", tmp_path / "pairs.json"], "van"),
        (["--losses"], "epoch"),
    ]:
        command.json("plot", path, "-o", tmp_path / "p.svg", *flags)
        assert text in ElementTree.parse(tmp_path / "p.svg").getroot().itertext()
    assert "close spellings" in command.error("plot", path, "-o", tmp_path / "p.png", "dogg")
    monkeypatch.setitem(sys.modules, "matplotlib.font_manager", None)
    assert 'pip install ".[plot]"' in command.error("plot", path, "-o", tmp_path / "p.png")
