import bz2
import gzip
import io
import lzma
import unicodedata
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, strategies as st

import wv_jax as wv
from wv_jax.text import files, sources, spool

TEXT = "The café opens.\nThe café closes early!\nA dog naps\n"
LINES = [["the", "café", "opens"], ["the", "café", "closes", "early"], ["a", "dog", "naps"]]


def lines_of(source, **options):
    corpus = wv.Corpus.read(source, **{"min_count": 1, **options})
    return [[corpus.vocabulary.words[i] for i in line] for line in corpus if len(line)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", TEXT.encode()),
        ("bom.txt", TEXT.encode("utf-8-sig")),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode()),
        ("cr.txt", TEXT.replace("\n", "\r").encode()),
        ("blank.txt", TEXT.replace("\n", "\n \n\n").encode()),
        ("unended.txt", TEXT.strip().encode()),
        ("nfd.txt", unicodedata.normalize("NFD", TEXT).encode()),
        ("a.gz", gzip.compress(TEXT.encode(), mtime=0)),
        ("a.bz2", bz2.compress(TEXT.encode())),
        ("a.XZ", lzma.compress(TEXT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert lines_of(tmp_path / name) == LINES


def test_folder_in_order_of_name_without_hidden_files(tmp_path):
    (tmp_path / "b").mkdir()
    for name, line in zip(["a.txt", "b/1.txt", "c.txt"], TEXT.splitlines(), strict=True):
        (tmp_path / name).write_text(line, "utf-8")
    (tmp_path / ".DS_Store").write_bytes(b"\xff\0")
    assert lines_of(str(tmp_path)) == LINES


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert lines_of("-") == LINES


def test_iterables():
    assert lines_of(TEXT.splitlines()) == lines_of(io.StringIO(TEXT)) == lines_of(iter(LINES)) == LINES
    assert lines_of([["New York", "A"]]) == [["New York", "A"]]
    assert (
        lines_of(np.array([[7, 8], [2**40, 7]]))
        == lines_of([[7, 8], [], (2**40, 7)])
        == [["7", "8"], [str(2**40), "7"]]
    )


@given(
    st.lists(st.lists(st.sampled_from(["a", "bb", "çç", "d", "e", "f"]), max_size=30), min_size=1), st.integers(1, 40)
)
def test_any_piece_size_equals_a_naive_count(tmp_path_factory, lines, piece):
    lines = [*lines, ["a"] * 3]
    path = tmp_path_factory.getbasetemp() / "pieces.txt"
    path.write_bytes("".join(" ".join(line) + "\r\n" for line in lines).encode())
    with (
        mock.patch.object(files, "PIECE_BYTES", piece),
        mock.patch.object(sources, "PIECE_BYTES", piece),
        mock.patch.object(spool, "IN_MEMORY_BYTES", 64),
    ):
        corpus = wv.Corpus.read(path, min_count=3)
    counts = Counter(word for line in lines for word in line)
    words = corpus.vocabulary.words
    assert list(zip(words, corpus.vocabulary.counts, strict=True)) == [wc for wc in counts.most_common() if wc[1] >= 3]
    assert [[words[i] for i in line] for line in corpus] == [[w for w in line if counts[w] >= 3] for line in lines]
    assert corpus.tokens_read == counts.total()
    assert isinstance(corpus.ids, np.memmap) == (len(corpus.ids) > 16)


def test_one_long_line_is_read_in_bounded_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 1000)
    (tmp_path / "a.txt").write_text("one two " * 10_000)
    assert max(map(len, files.read_text(tmp_path / "a.txt"))) < 1300
    assert wv.Corpus.read(tmp_path / "a.txt").offsets.tolist() == [0, 20_000]


def test_size_limit_and_unknown_token():
    corpus = wv.Corpus.read(["a a a a b b c d e"], min_count=1, max_vocab=3, unknown="<unk>")
    assert corpus.vocabulary.words == ("a", "<unk>", "b")
    assert corpus.vocabulary.counts.tolist() == [4, 3, 2]
    assert corpus.ids.tolist() == [0, 0, 0, 0, 2, 2, 1, 1, 1]
    assert wv.oov_rate(["A b, c", "z"], corpus.vocabulary) == 0.5


def test_counts_above_32_bits():
    assert wv.Vocabulary.from_counts(["a", "b"], [2**32 + 1, 2**32 + 2]).counts.tolist() == [2**32 + 2, 2**32 + 1]


def test_wrong_encoding_names_the_place_and_the_option(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 16)
    (tmp_path / "old.txt").write_bytes(("fine\n" * 9 + TEXT).encode("latin-1"))
    with pytest.raises(wv.InputError, match=r"old\.txt, line 10: byte 0xe9.*--encoding"):
        lines_of(tmp_path / "old.txt")
    assert lines_of(tmp_path / "old.txt", encoding="latin-1")[9:] == LINES
    (tmp_path / "wide.txt").write_bytes("the cat\n".encode("utf-16-le"))
    with pytest.raises(wv.InputError, match="--encoding"):
        lines_of(tmp_path / "wide.txt")


def test_cut_off_archive(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT.encode())[:-12])
    with pytest.raises(wv.InputError, match=r"cannot read .*a\.gz"):
        lines_of(tmp_path / "a.gz")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([], "no words"),
        (["...", ""], "no words"),
        (["a b c"], "minimum count of 5"),
        ("the cat sat", "pass a list of strings"),
        ([__file__], "Path objects"),
        ([["a", "b"], "the cat"], "line 2 is of type str"),
        ([1, 2, 3], "line 1 is of type int"),
        ([[0.5, 1.5]], "strings or integers"),
        ([["a", None]], "None"),
        (["ภาษาไทยไม่มีช่องว่าง ระหว่างคำ 2020"] * 9, "subword tokenizer"),
    ],
)
def test_unusable_sources_name_the_cause(source, cause):
    with pytest.raises(wv.InputError, match=cause):
        wv.Corpus.read(source)
