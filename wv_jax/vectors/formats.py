"""Choosing a vector file's format."""

import functools
import importlib
from pathlib import Path

from wv_jax.errors import InputError, require_range
from wv_jax.text.files import COMPRESSORS, STANDARD_INPUT, PathLike, format_suffix, reading, replacing, require_writable
from wv_jax.vectors import binary, facebook, native
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.keys import parse_header

# Only text needs Arrow, which is slow to import.
textual = functools.partial(importlib.import_module, "wv_jax.vectors.textual")
projector = functools.partial(importlib.import_module, "wv_jax.vectors.projector")

ENDINGS = [".wv", ".bin", ".txt", ".vec", ".tsv"]
SNIFFED_BYTES = 1 << 16
CONTROL_BYTES = bytes([*range(9), *range(14, 32)])


def require_savable(path: PathLike) -> None:
    """Check a path's ending and folder before there is anything to save."""
    if format_suffix(path) not in ENDINGS:
        raise InputError(f"cannot write {path}: the ending picks the format, one of {', '.join(ENDINGS)}")
    if format_suffix(path) in (".wv", ".tsv") and Path(path).suffix.lower() in COMPRESSORS:
        raise InputError(f"cannot write {path}: a {format_suffix(path)} file is never compressed")
    require_writable(path)


def save(embeddings: Embeddings, path: PathLike, header: bool = True) -> None:
    require_savable(path)
    ending = format_suffix(path)
    if not header and ending not in (".txt", ".vec"):
        raise InputError(f"cannot write {path}: only text can go without a header")
    if ending == ".tsv":
        return projector().save(embeddings, path)
    with replacing(path) as draft:
        if ending in (".txt", ".vec"):
            textual().write(embeddings, draft, header)
        else:
            (native if ending == ".wv" else binary).write(embeddings, draft)


def load(path: PathLike, *, encoding: str = "utf-8", limit: int | None = None) -> Embeddings:
    """Open a vector file, or its first `limit` rows. Its content tells the format, since endings in the wild do not."""
    if limit is not None:
        require_range("limit", limit, 1)
    if str(path) == STANDARD_INPUT or Path(path).is_fifo():
        raise InputError(f"cannot read vectors from the pipe {path}; name the file, which may be compressed")
    with reading(path) as file:
        start = file.read(SNIFFED_BYTES)
    if start[8:10] == b'{"' and start[7] == 0 or format_suffix(path) == ".wv":  # noqa: RUF021
        return native.read(path, limit)
    if start[:2] in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"):
        raise InputError(f"{path} is a pickle, which is never opened; export it with gensim's save_word2vec_format")
    if start.startswith(b"\x1f\x8b"):
        raise InputError(f"{path} is compressed with gzip; give it the ending .gz")
    reader = facebook if facebook.is_facebook(start) else binary if is_binary(path, start) else textual()
    return reader.read(path, encoding, limit)


def is_binary(path: PathLike, start: bytes) -> bool:
    """Whether a header is followed by a first row whose values are not spelled out."""
    line, _, body = start.partition(b"\n")
    if not (header := parse_header(path, line.decode(errors="replace"))):
        return False
    values = body.lstrip().partition(b"\n")[0].split()[1:]
    spelled = len(values) >= min(header[1], 1000) and not values[-1].strip(b"0123456789+-.eE")
    raw = body.translate(None, CONTROL_BYTES) != body or format_suffix(path) == ".bin"
    return raw and not spelled
