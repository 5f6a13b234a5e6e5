"""What word2vec's text and binary formats share: the header, and the rules for keys."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from wv_jax.errors import InputError, warn
from wv_jax.text.files import PathLike, require_encoding
from wv_jax.text.vocabulary import Vocabulary
from wv_jax.vectors.embeddings import Embeddings

HEADER = re.compile(r"\s*([0-9]{1,20})[ \t]+([0-9]{1,20})\s*", re.ASCII)
MOST_DIMENSIONS = 1_000_000
SEPARATOR = re.compile(r"[ \t\n\r\v\f]")
UNDECODED = re.compile("[\udc80-\udcff]")


def header_of(embeddings: Embeddings) -> bytes:
    """The first line, once it is sure that the file would read back the same."""
    if "" in embeddings.vocabulary or SEPARATOR.search("".join(embeddings.words)):
        key = next(word for word in embeddings.words if not word or SEPARATOR.search(word))
        raise InputError(f"word2vec's formats cannot hold the key {key!r}; save as .wv")
    require_dimensions("the output", embeddings.dim)
    return f"{len(embeddings)} {embeddings.dim}\n".encode()


def parse_header(path: PathLike, line: str) -> tuple[int, int] | None:
    """The promised rows and dimensions, if the line is a header."""
    if not (match := HEADER.fullmatch(line.removeprefix("\ufeff"))):
        return None
    rows, dim = map(int, match.groups())
    require_dimensions(path, dim)
    return rows, dim


def require_dimensions(path: PathLike, dim: int) -> None:
    if not 1 <= dim <= MOST_DIMENSIONS:
        raise InputError(f"{path}, line 1: {dim} dimensions, where 1 to {MOST_DIMENSIONS:,} are possible")


def require_key_encoding(encoding: str) -> None:
    """A binary file ends its keys with single bytes."""
    require_encoding(encoding)
    if not "a ".encode(encoding).endswith(b"a "):
        raise InputError(f"the keys of a binary vector file cannot be {encoding}")


def is_enough(found: int, limit: int | None, promised: float) -> bool:
    """Whether a limit lets the reader stop before the file's end."""
    return limit is not None and found >= limit < promised


def require_promise(path: PathLike, promised: int, found: int, more: str = "") -> None:
    if promised != found or more:
        raise InputError(f"{path}: the header promises {promised} rows, and the file holds {found}{more}")


def mend_keys(path: PathLike, keys: list[str], encoding: str) -> list[str]:
    """Keys were decoded with surrogateescape. One cut inside its last character is the C tool's doing."""
    if not UNDECODED.search("".join(keys)):
        return keys
    broken = [row for row, key in enumerate(keys) if UNDECODED.search(key)]
    for row in broken:
        raw = keys[row].encode(encoding, "surrogateescape")
        keys[row] = raw.decode(encoding, "replace")
        if "\ufffd" in keys[row][:-1]:
            raise InputError(
                f"{path}, row {row + 1}: the key {raw[:60]!r} is not {encoding}; "
                "make a .wv file of it with `wv convert --encoding`"
            )
    warn(f"{path}: {len(broken)} of the keys are cut inside a character (or need --encoding): {keys[broken[0]]!r}")
    return keys


def assemble(
    path: PathLike,
    keys: list[str],
    vectors: np.ndarray,
    encoding: str,
    counts: np.ndarray | None = None,
    by_word: Mapping[str, np.ndarray] | None = None,
    tables: Mapping[str, np.ndarray] | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Embeddings:
    """`counts` and the tables `by_word` have a row for each key, and other `tables` do not."""
    by_word = by_word or {}
    if not keys:
        raise InputError(f"{path} holds no vectors")
    keys = mend_keys(path, keys, encoding)
    if not (np.isfinite(vectors.min()) and np.isfinite(vectors.max())):
        row = int(np.isfinite(vectors).all(axis=1).argmin())
        raise InputError(f"{path}, row {row + 1}: the vector of {keys[row]!r} is not finite")
    if len(set(keys)) < len(keys):
        repeated = [key for key, count in Counter(keys).items() if count > 1]
        warn(f"{path}: kept the first row of {len(repeated)} repeated keys: {', '.join(map(repr, repeated[:10]))}")
        rows = sorted({key: row for row, key in reversed(list(enumerate(keys)))}.values())
        keys, vectors = [keys[row] for row in rows], vectors[rows]
        counts, by_word = None if counts is None else counts[rows], {name: t[rows] for name, t in by_word.items()}
    vectors.flags.writeable = False  # spares Embeddings a copy
    return Embeddings(Vocabulary(keys, counts), vectors, tables={**by_word, **(tables or {})}, metadata=metadata or {})
