"""Reading fastText's `.bin` models: versions 11 and 12, and the older layout without a magic number."""

import re
import struct
from typing import IO, Any

import numpy as np

from wv_jax.errors import InputError
from wv_jax.text.files import PIECE_BYTES, PathLike, reading
from wv_jax.text.ngrams import LONGEST_NGRAM, Ngrams
from wv_jax.vectors.composing import mean_of_parts
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.keys import assemble, require_key_encoding

MAGIC = struct.pack("<i", 793712314)
SUPERVISED = 3
LINE_END = "</s>"  # a word without n-grams
ENTRY = re.compile(rb"([^\0]*)\0(.{8})[\0\1]", re.DOTALL)  # a word, its count, and whether it is a label
WORDS_AT_ONCE = 1 << 16


def is_facebook(start: bytes) -> bool:
    """The old layout opens with small integers, which no text does."""
    return start[:4] == MAGIC or (start[2:4] == start[6:8] == b"\0\0" and any(start[:2]) and any(start[4:6]))


class Stream:
    """Reads ahead in pieces, so that a size in a damaged header allocates nothing."""

    def __init__(self, path: PathLike, file: IO[bytes]) -> None:
        self.path, self.file, self.buffer = path, file, bytearray()

    def fill(self, size: int) -> None:
        while len(self.buffer) < size:
            if not (piece := self.file.read(PIECE_BYTES)):
                missing = size - len(self.buffer)
                raise InputError(f"{self.path}: the fastText model is cut off, {missing:,} bytes or more early")
            self.buffer += piece

    def take(self, size: int) -> bytearray:
        self.fill(size)
        taken, self.buffer = self.buffer, self.buffer[size:]
        del taken[size:]
        return taken

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def entries(self, count: int) -> list[tuple[bytes, bytes]]:
        found: list[tuple[bytes, bytes]] = []
        place = 0
        while len(found) < count:
            if entry := ENTRY.match(self.buffer, place):
                found.append((bytes(entry[1]), bytes(entry[2])))
                place = entry.end()
            else:
                self.require(len(self.buffer) - place < PIECE_BYTES, f"entry {len(found) + 1} of its dictionary")
                self.fill(len(self.buffer) + 1)
        self.buffer = self.buffer[place:]
        return found

    def matrix(self, modern: bool, rows: int, dim: int) -> np.ndarray:
        if modern and self.unpack("?")[0]:
            raise InputError(f"{self.path} is a quantized fastText model; use the .bin that it was made from")
        shape = self.unpack("qq")
        self.require(shape == (rows, dim), f"a matrix of {shape[0]} by {shape[1]} where {rows} by {dim} is promised")
        matrix = np.frombuffer(self.take(4 * rows * dim), "<f4").reshape(rows, dim)
        matrix.flags.writeable = False
        return matrix

    def require(self, sound: bool, what: str) -> None:
        if not sound:
            raise InputError(f"{self.path} is a damaged fastText model: {what}")


def read(path: PathLike, encoding: str, limit: int | None = None) -> Embeddings:
    require_key_encoding(encoding)
    with reading(path) as file:
        stream = Stream(path, file)
        stream.fill(4)
        version = stream.unpack("ii")[1] if stream.buffer[:4] == MAGIC else 0
        stream.require(version in (0, 11, 12), f"version {version}, where 11 and 12 are known")
        dim, *_, kind, buckets, min_n, max_n, _, _ = stream.unpack("12id")
        size, words, labels, _ = stream.unpack("iiiq")
        sound = min(dim - 1, words - 1, labels, buckets, min_n, max_n) >= 0 and size == words + labels
        stream.require(sound and max_n <= LONGEST_NGRAM, "its settings")
        pruned = stream.unpack("q")[0] if version else 0
        entries = stream.entries(size)[:words][:limit]
        stream.take(8 * max(pruned, 0))
        inputs = stream.matrix(bool(version), words + buckets, dim)
        outputs = stream.matrix(bool(version), labels if kind == SUPERVISED else words, dim)
        stream.require(not stream.buffer and not file.read(1), "bytes after its end")

    ngrams = Ngrams(min_n, 0 if kind == SUPERVISED and version == 11 else max_n, buckets, encoding)
    keys = [key.decode(encoding, "surrogateescape") for key, _ in entries]
    starts = range(0, len(keys), WORDS_AT_ONCE)
    vectors = np.concatenate([word_vectors(keys[i : i + WORDS_AT_ONCE], i, ngrams, inputs) for i in starts])
    tables = {"ngrams": inputs[words:]} if buckets and ngrams.max_n else {}
    stream.require(bool(np.isfinite([inputs.min(), inputs.max()]).all()), "numbers that are not finite")
    return assemble(
        path,
        keys,
        vectors,
        encoding,
        np.frombuffer(b"".join(count for _, count in entries), "<i8"),
        {} if kind == SUPERVISED else {"output": outputs[: len(keys)]},
        tables=tables,
        metadata={"model": "fasttext", "ngrams": ngrams._asdict()},
    )


def word_vectors(keys: list[str], first_row: int, ngrams: Ngrams, inputs: np.ndarray) -> np.ndarray:
    hashed, sizes = ngrams.hash(keys)
    own = np.arange(len(keys)) + first_row
    rows = np.insert(hashed + np.int64(len(inputs) - ngrams.buckets), sizes.cumsum() - sizes, own)
    vectors = mean_of_parts(rows, sizes + 1, inputs)
    if LINE_END in keys:
        vectors[keys.index(LINE_END)] = inputs[own[keys.index(LINE_END)]]
    return vectors
