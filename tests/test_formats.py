import json
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import load_file, save_file

import wv_jax as wv

WORDS, VECTORS = ("cat", "naïve", "7"), np.array([[1, 2.5, -3], [0.1, 1e-7, 0], [4, 5, 6]], np.float32)
SAMPLE = wv.Embeddings(wv.Vocabulary(WORDS), VECTORS)
ROWS = "cat 1 2.5 -3\nnaïve 0.1 1e-7 0\n7 4 5 6\n"


def load(tmp_path, content, name="v.txt", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return wv.load(tmp_path / name, **options)


def binary(header, keys, end=b"\n"):
    return header + b"".join(key + b" " + struct.pack("<2f", 1, row) + end for row, key in enumerate(keys))


@pytest.mark.parametrize("name", ["v.wv", "v.bin", "v.txt", "v.VEC", "v.bin.gz", "v.txt.xz"])
@given(
    words=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\r\v\f"), min_size=1),
        min_size=3,
        max_size=3,
        unique=True,
    ),
    vectors=arrays(
        np.float32, st.tuples(st.just(3), st.integers(1, 4)), elements={"allow_nan": False, "allow_infinity": False}
    ),
)
def test_what_is_saved_reads_back_exactly(tmp_path_factory, name, words, vectors):
    path = tmp_path_factory.getbasetemp() / name
    wv.Embeddings(wv.Vocabulary(words), vectors).save(path)
    assert wv.load(path).words == tuple(words)
    np.testing.assert_array_equal(wv.load(path).vectors, vectors)


def test_native_files_keep_everything_and_are_mapped(tmp_path):
    vocabulary = wv.Vocabulary(["a b", "c\n", "?"], [2**40, 2, 1], "?")
    wv.Embeddings(vocabulary, VECTORS, wv.WordTokenizer(), {"output": -VECTORS}, {"dim": np.int64(3)}).save(
        tmp_path / "v.wv"
    )
    loaded = wv.load(tmp_path / "v.wv")
    assert (loaded.words, loaded.vocabulary.counts.tolist(), loaded.vocabulary.unknown) == (
        vocabulary.words,
        [2**40, 2, 1],
        "?",
    )
    assert (loaded.tokenizer, loaded.metadata) == (wv.WordTokenizer(), {"dim": 3})
    np.testing.assert_array_equal(loaded.tables["output"], -VECTORS)
    np.testing.assert_array_equal(load_file(tmp_path / "v.wv")["vectors"], VECTORS)
    base = loaded.vectors
    while isinstance(base.base, np.ndarray):
        base = base.base
    assert isinstance(base, np.memmap)


def test_version_1_as_documented_opens_and_a_later_one_is_refused(tmp_path):
    description = {"kind": "embeddings", "words": WORDS, "unknown": None, "tokenizer": "words", "metadata": {}}
    tensors = {
        "vectors": VECTORS,
        "counts": np.array([3, 2, 1]),
        "json": np.frombuffer(json.dumps(description).encode(), "u1"),
    }
    save_file(tensors, tmp_path / "v.wv", {"wv_jax_format": "1"})
    assert wv.load(tmp_path / "v.wv")["Cat"].tolist() == [1, 2.5, -3]
    save_file(tensors, tmp_path / "later.wv", {"wv_jax_format": "99"})
    with pytest.raises(wv.InputError, match="version 99"):
        wv.load(tmp_path / "later.wv")
    with pytest.raises(wv.InputError, match="not a whole"):
        load(tmp_path, (tmp_path / "v.wv").read_bytes()[:-1], "cut.wv")


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
def test_gensim_opens_ours_and_we_open_its(tmp_path, name):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors
    SAMPLE.save(tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
    theirs.save_word2vec_format(tmp_path / "back", binary=name == "v.bin")
    assert tuple(theirs.index_to_key) == wv.load(tmp_path / "back").words == WORDS
    np.testing.assert_array_equal(theirs.vectors, VECTORS)
    np.testing.assert_array_equal(wv.load(tmp_path / "back").vectors, VECTORS)


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS.strip(),
        "\ufeff3 3\n" + ROWS,
        ("3 3\n" + ROWS).replace("\n", " \r\n"),
        "\n" + ROWS.replace("\n", "\n\n"),
        ROWS.replace(" ", "\t"),
        ROWS.replace(" ", "  "),
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    assert load(tmp_path, text).words == WORDS
    np.testing.assert_array_equal(load(tmp_path, text).vectors, VECTORS)


def test_keys_with_spaces_stay_whole(tmp_path):
    assert load(tmp_path, "a 1 2\n. . . 3 4\nb\u00a0c 5 6\n\u00a0 7 8\n").words == ("a", ". . .", "b\u00a0c", "\u00a0")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("2 3\ndog 1 2 3\ncat 7\n", "line 3: expected 3 numbers and found 1"),
        ("dog 1 2 3\ncat 1 2 3 4\n", "line 2: expected 3 numbers and found 4"),
        ("dog 1 2 3\ncat 1 x 3\n", "line 2: expected 3 numbers and found 'x'"),
        ("dog 1 2 3\ncat 1 nan 3\n", "'cat' is not finite"),
        ("4 3\n" + ROWS, "promises 4 rows, and the file holds 3"),
        ("2 3\n" + ROWS, "promises 2 rows, and the file holds 3"),
        (f"{10**12} 3\n" + ROWS, f"promises {10**12} rows"),
        (binary(b"1000000000000 2\n", [b"a"]), f"promises {10**12} rows, and the file holds 1"),
        (binary(b"3 2\n", [b"a", b"b", b"c"])[:-3], "promises 3 rows, and the file holds 2"),
        (binary(b"2 2\n", [b"a", b"b", b"c"], b""), "promises 2 rows, and the file holds 3"),
        (ROWS.encode("latin-1"), "--encoding"),
        ("", "no vectors"),
        ("just some prose\n", "line 1"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, cause):
    with pytest.raises(wv.InputError, match=cause):
        load(tmp_path, content)


def test_repeated_and_cut_keys_load_with_a_warning(tmp_path):
    with pytest.warns(wv.WvWarning, match="'cat'"):
        assert load(tmp_path, ROWS + "cat 0 0 0\n")["cat"].tolist() == [1, 2.5, -3]
    with pytest.warns(wv.WvWarning, match="1 of the keys are cut"):
        assert load(tmp_path, binary(b"2 2\n", [b"a", "мир".encode()[:-1]])).words == ("a", "ми\ufffd")


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
@pytest.mark.parametrize("key", ["new york", "a\nb", ""])
def test_a_key_that_does_not_fit_is_refused_and_the_old_file_stays(tmp_path, name, key):
    (tmp_path / name).write_text("precious")
    with pytest.raises(wv.InputError, match="cannot hold"):
        wv.Embeddings(wv.Vocabulary([key]), np.ones((1, 2))).save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("name", "words_crc", "projection"),
    [
        ("lee_fasttext", 0xF09088FE, -19.1619570),
        ("lee_fasttext_new", 0x931B2C95, 6.0134691),
        ("toy-model", 0x5A8223A7, 1.0919338),
        ("crime-and-punishment", 0xBDFBC10A, -1.2011482),
        ("non_ascii_fasttext", 0x499C4D28, 1.1519817),
        ("cp852_fasttext", 0x499C4D28, 0.8765638),
    ],
)
def test_facebook_models_give_gensims_vectors_also_after_conversion(data, name, words_crc, projection, tmp_path):
    """The two digests are recorded from what gensim 4.4.0 loads."""
    path, encoding = data / f"vectors/{name}.bin", "cp852" if "cp852" in name else "utf-8"
    wv.load(path, encoding=encoding).save(tmp_path / "v.wv")
    ours = wv.load(tmp_path / "v.wv")
    assert zlib.crc32(" ".join(ours.words).encode()) == words_crc
    # gensim gives n-grams to </s>, and hashes every word as UTF-8; fastText does neither.
    words = [w for w in [*ours.words, "unseen", "невиданный"] if w != "</s>" and (w.isascii() or encoding == "utf-8")]
    numbers = ours.lookup(words).ravel()
    assert np.cos(np.arange(len(numbers))) @ numbers == pytest.approx(projection, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "crc"),
    [
        ("word2vec_pre_kv_c", 0x8361C8B3),
        ("euclidean_vectors.bin", 0x308D2F42),
        ("test_glove.txt", 0x88ED7207),
        ("lee_fasttext.vec", 0xB015A27C),
        ("toy-model.vec", 0x3B813EAE),
        ("crime-and-punishment.vec", 0xFF76CC02),
        ("GoogleNews-weat.bin", 0x557A0126),
        ("GoogleNews-vectors-negative300-bolukbasi.bin", 0x66D48C37),
    ],
)
def test_samples_load_as_in_gensim(data, name, crc):
    """The checksum is recorded from what gensim 4.4.0 loads."""
    ours = wv.load(data / "vectors" / name)
    assert zlib.crc32(" ".join(ours.words).encode() + ours.vectors.tobytes()) == crc


@pytest.mark.parametrize("name", ["v.wv", "v.bin.gz", "v.txt"])
def test_convert_with_a_limit(command, tmp_path, name):
    SAMPLE.save(tmp_path / name)
    assert wv.load(tmp_path / name, limit=9).words == WORDS
    command.json("convert", tmp_path / name, tmp_path / "out.txt", "--limit", 1, "--no-header")
    assert (tmp_path / "out.txt").read_text() == "cat 1 2.5 -3\n"


def test_the_projectors_files(tmp_path):
    SAMPLE.save(tmp_path / "p.tsv")
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "p.tsv", np.float32, delimiter="\t"), VECTORS)
    assert (tmp_path / "p.labels.tsv").read_text("utf-8").split() == list(WORDS)


@pytest.mark.parametrize("key", ["\xa0", "a\u30001"])
def test_a_first_key_with_unusual_spaces_needs_no_header(key, tmp_path):
    wv.Embeddings(wv.Vocabulary([key, "z"]), np.array([[1, 2], [3, 4]])).save(tmp_path / "v.txt", header=False)
    assert wv.load(tmp_path / "v.txt").words == (key, "z")
