"""Everything that a corpus can come from, as one stream of bounded pieces."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wv_jax.errors import InputError
from wv_jax.text.files import PIECE_BYTES, PathLike, read_text

Source = PathLike | Iterable[Any]
"""A file, a folder or `-`; or an iterable of `Path`s, of lines of text, of token lists or of id lists."""


def list_files(path: PathLike) -> list[PathLike]:
    """The file itself, or all that lie under a folder, in order of name and without hidden ones."""
    if not os.path.isdir(path):
        if str(path) != "-" and not os.path.exists(path):
            advice = "; to use text itself, pass a list of strings" if " " in str(path) else ""
            raise InputError(f"cannot read {str(path)[:200]}: no such file or folder{advice}")
        return [path]
    found = (file for file in sorted(Path(path).rglob("*")) if file.is_file())
    return [file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)]


def in_groups(items: Iterable[Any], kind: type | tuple[type, ...], size: int) -> Iterator[list[Any]]:
    """Lists of items whose lengths add up to about `size`."""
    batch, length = [], 0
    for number, item in enumerate(items, 1):
        if not isinstance(item, kind) or (kind is not str and isinstance(item, str | bytes)):
            raise InputError(
                f"line {number} is of type {type(item).__name__}; "
                "lines must be all strings, all token lists or all id lists"
            )
        batch.append(item)
        length += len(item) + 1  # type: ignore[arg-type]
        if length >= size:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def as_text(lines: list[str]) -> str:
    text = "".join(line if line.endswith("\n") else line + "\n" for line in lines)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text holds the lone surrogate {text[error.start]!r}") from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def read_source(source: Source, encoding: str = "utf-8") -> tuple[bool, Iterator[Any]]:
    """Whether the source is raw text, and its pieces: strings if it is, else lists of token lists."""
    if isinstance(source, str | os.PathLike):
        source = [Path(source)]
    if isinstance(source, list | tuple) and source and all(map(names_a_file, source)):
        raise InputError("strings in a list are lines of text; to read these files, pass them as Path objects")
    items = iter(source)
    first = next(items, "")
    items = itertools.chain([first], items)
    if isinstance(first, os.PathLike):
        files = [file for path in items for file in list_files(path)]
        pieces = (piece for file in files for piece in read_text(file, encoding))
        return True, map("".join, in_groups(pieces, str, PIECE_BYTES // 4))  # small files travel together
    if isinstance(first, str):
        return True, map(as_text, in_groups(items, str, PIECE_BYTES))
    return False, in_groups(items, (Sequence, np.ndarray), PIECE_BYTES // 8)


def read_only_text(source: Source, encoding: str = "utf-8") -> Iterator[str]:
    is_text, pieces = read_source(source, encoding)
    if not is_text:
        raise InputError("this takes text, not lists of tokens")
    return pieces


def name_of(source: Source) -> str:
    if isinstance(source, list) and len(source) == 1 and isinstance(source[0], os.PathLike):
        source = source[0]
    return str(source) if isinstance(source, str | os.PathLike) and str(source) != "-" else "the corpus"


def names_a_file(item: object) -> bool:
    return isinstance(item, str) and os.path.isfile(item)
