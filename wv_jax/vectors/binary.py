"""word2vec's binary format: a header line, then each key, a space and its float32 values."""

import re
from pathlib import Path

import numpy as np

from wv_jax.errors import InputError
from wv_jax.text.files import PIECE_BYTES, PathLike, opener, reading
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.keys import assemble, header_of, is_enough, parse_header, require_key_encoding, require_promise

LONGEST_KEY = 1 << 20


def write(embeddings: Embeddings, path: Path) -> None:
    with opener(path)(path, "wb") as file:
        file.write(header_of(embeddings))
        for word, vector in zip(embeddings.words, embeddings.vectors.astype("<f4", copy=False), strict=True):
            file.write(b"%b %b\n" % (word.encode(), vector.tobytes()))


def read(path: PathLike, encoding: str, limit: int | None = None) -> Embeddings:
    require_key_encoding(encoding)
    keys: list[bytes] = []
    values, rest = bytearray(), b""  # grown as rows arrive, so a header's promise allocates nothing
    with reading(path) as file:
        if not (header := parse_header(path, file.readline(100).decode(errors="replace"))):
            raise InputError(f"{path}, line 1: a word2vec binary file starts with its rows and dimensions")
        rows, dim = header
        # The C tool ends a row with a line feed and gensim does not. The last group takes what is no whole row.
        row = re.compile(rb"\n?([^ \n]++) (.{%d})|(.+)" % (4 * dim), re.DOTALL)
        while piece := file.read(PIECE_BYTES):
            found = row.findall(rest + piece)
            rest = found.pop()[2] if found[-1][2] else b""
            keys += [key for key, _, _ in found]
            values += b"".join([vector for _, vector, _ in found])
            if len(rest) > LONGEST_KEY + 4 * dim or is_enough(len(keys), limit, rows):
                break
    if not is_enough(len(keys), limit, rows):
        require_promise(path, rows, len(keys), " and a part of another" if rest.strip() else "")
    words = [key.decode(encoding, "surrogateescape") for key in keys[:limit]]
    return assemble(path, words, np.frombuffer(values, "<f4").reshape(-1, dim)[:limit], encoding)
