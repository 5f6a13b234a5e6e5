"""Damaged files give an error of ours or the rows that they still hold, in little memory."""

import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import wv_jax as wv

WORDS = ("cat", "naïve", "dog", "bus")
VECTORS = np.random.default_rng(0).normal(size=(4, 3)).astype("<f4")
MEMORY_CAP = 64 << 20
pytestmark = pytest.mark.filterwarnings("ignore::wv_jax.WvWarning")


def facebook_file(buckets=5):
    settings = struct.pack("<14id", 793712314, 12, 3, 5, 5, 1, 5, 1, 2, 2, buckets, 3, 4, 100, 1e-4)
    entries = b"".join(word.encode() + struct.pack("<xqb", 9, 0) for word in WORDS)
    inputs = np.vstack([VECTORS, np.ones((buckets, 3), "<f4")])
    matrices = b"".join(struct.pack("<?qq", False, *table.shape) + table.tobytes() for table in (inputs, VECTORS))
    return settings + struct.pack("<iiiqq", 4, 4, 0, 36, -1) + entries + matrices


@pytest.fixture(scope="module", params=["v.wv", "v.bin", "v.txt", "glove.txt", "v.txt.gz", "facebook.bin"])
def sample(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / request.param
    wv.Embeddings(wv.Vocabulary(WORDS), VECTORS).save(path, header="glove" not in path.name)
    if "facebook" in path.name:
        path.write_bytes(facebook_file())
    return path, path.read_bytes(), wv.load(path).vectors.copy()


def try_loading(path, content):
    path.unlink()  # an earlier example may still map it
    path.write_bytes(content)
    tracemalloc.start()
    try:
        return wv.load(path)
    except wv.InputError:
        return None
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MEMORY_CAP


def test_the_made_up_facebook_file_by_hand(tmp_path):
    (tmp_path / "f.bin").write_bytes(facebook_file())
    model = wv.load(tmp_path / "f.bin")
    np.testing.assert_allclose(model["cat"], (VECTORS[0] + 5) / 6, rtol=1e-6)  # <ca cat at> <cat cat>
    np.testing.assert_allclose(model["emu"], 1)


@given(data=st.data())
def test_cut_files(sample, data):
    path, content, vectors = sample
    size = data.draw(st.integers(0, len(content) - 1))
    if (loaded := try_loading(path, content[:size])) is not None:
        if path.name == "glove.txt":  # nothing in it says how long it was
            assert loaded.words == WORDS[: len(loaded)]
            np.testing.assert_array_equal(loaded.vectors[:-1], vectors[: len(loaded) - 1, : loaded.dim])
        else:
            assert loaded.words == WORDS
            np.testing.assert_array_equal(loaded.vectors.ravel()[:-1], vectors.ravel()[:-1])


@given(padding=st.binary(min_size=1, max_size=30) | st.sampled_from([b"\0" * 99, b"\n\n", b" "]))
def test_padded_files(sample, padding):
    path, content, vectors = sample
    if (loaded := try_loading(path, content + padding)) is not None:
        np.testing.assert_array_equal(loaded.vectors, vectors)


@settings(max_examples=150)
@given(data=st.data(), bit=st.integers(0, 7))
def test_flipped_files(sample, data, bit):
    path, content, vectors = sample
    damaged = bytearray(content)
    damaged[data.draw(st.integers(0, len(content) - 1))] ^= 1 << bit
    if (loaded := try_loading(path, damaged)) is not None:
        # A format without a checksum cannot see a changed digit, but the damage must not spread.
        assert loaded.vectors.shape == vectors.shape
        assert "facebook" in path.name or (loaded.vectors != vectors).sum() <= 1


def test_a_cut_last_number_is_noticed(tmp_path):
    (tmp_path / "v.txt").write_text("a 0.125 0.250\nb 0.375 0.5")
    with pytest.warns(wv.WvWarning, match="line 2: the file may be cut off"):
        wv.load(tmp_path / "v.txt")
