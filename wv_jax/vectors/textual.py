"""Vectors as text, a key and its numbers a line: word2vec's with a header, GloVe's without."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wv_jax.errors import InputError, warn
from wv_jax.text.files import PathLike, format_suffix, opener, read_text
from wv_jax.text.parallel import map_ahead
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.keys import assemble, header_of, is_enough, parse_header, require_dimensions, require_promise

VALUES_AT_ONCE = 1 << 19
SPACES = " \t\v\f"  # a no-break space is part of a key


def write(embeddings: Embeddings, path: Path, header: bool = True) -> None:
    first_line, key = header_of(embeddings), embeddings.words[0]
    if not header and (key.startswith("\ufeff") or (embeddings.dim == 1 and key.isdecimal())):
        raise InputError(f"without a header, a first row with the key {key!r} would not read back")
    with opener(path)(path, "wb") as file:
        file.write(first_line * header)
        write_rows(file, embeddings.vectors, [word + " " for word in embeddings.words], " ")


def write_rows(file: IO[bytes], vectors: np.ndarray, starts: list[str], separator: str) -> None:
    dim = vectors.shape[1]
    step = max(VALUES_AT_ONCE // dim, 1)

    def spell(first: int) -> bytes:
        some = vectors[first : first + step]
        numbers = pa.array(some.ravel()).cast(pa.string())  # the shortest that read back the same
        rows = pc.binary_join(pa.ListArray.from_arrays(np.arange(len(some) + 1) * dim, numbers), separator)
        lines = zip(starts[first : first + step], rows.to_pylist(), strict=True)
        return "".join([f"{start}{row}\n" for start, row in lines]).encode()

    file.writelines(map_ahead(spell, range(0, len(vectors), step)))


def read(path: PathLike, encoding: str, limit: int | None = None) -> Embeddings:
    pieces = numbered_lines(path, read_text(path, encoding, "surrogateescape", last_end=""))
    start, lines = next(pieces, (1, [""]))
    first = next((i for i, line in enumerate(lines) if line.strip(SPACES)), None)
    if first is None:
        raise InputError(f"{path} holds no vectors")
    header = parse_header(path, lines[first])
    fields = lines[first].encode(errors="surrogateescape").split()
    dim = header[1] if header else sum(1 for _ in itertools.takewhile(is_number, fields[:0:-1]))
    if not dim:
        raise InputError(f"{path}, line {first + 1}: expected a header, or a key and numbers between spaces")
    require_dimensions(path, dim)
    key = [field.decode(errors="replace") for field in fields[:-dim]]
    if not header and any(map(is_number, fields[1:-dim])):
        raise InputError(f"{path}, line {first + 1}: expected a key and numbers, and found {key[-1][:40]!r} among them")
    if not header and format_suffix(path) == ".tsv" and Path(path).with_suffix(".labels.tsv").exists():
        raise InputError(f"{path} is the projector's format, which has no keys and is only written")
    if header:
        lines[first] = ""
    keys: list[str] = []
    values = bytearray()
    for some_keys, some_values in map_ahead(
        functools.partial(parse, path, dim), itertools.chain([(start, lines)], pieces)
    ):
        keys += some_keys
        values += some_values.data
        if is_enough(len(keys), limit, header[0] if header else np.inf):
            break
    else:
        require_promise(path, header[0] if header else len(keys), len(keys))
    return assemble(path, keys[:limit], np.frombuffer(values, np.float32).reshape(-1, dim)[:limit], encoding)


def numbered_lines(path: PathLike, pieces: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    number, rest = 1, ""
    for piece in pieces:
        *lines, rest = (rest + piece).split("\n")
        if lines:
            yield number, lines
        number += len(lines)
    if rest:
        *others, last = [len(field.partition(".")[2]) for field in rest.split()[1:]] or [0]
        if last < min(others, default=0):
            warn(f"{path}, line {number}: the file may be cut off, since it ends on a short number with no line end")
        yield number, [rest]


def parse(path: PathLike, dim: int, piece: tuple[int, list[str]]) -> tuple[list[str], np.ndarray]:
    """Arrow reads a piece whose lines are all plain. Any other piece is read line by line."""
    start, lines = piece
    rows = [line.rstrip(" ").partition(" ") for line in lines if line]
    try:
        numbers = pc.split_pattern(pa.array([row[2] for row in rows], pa.string()), " ")
        keys = [row[0] for row in rows]
        if (np.diff(numbers.offsets) == dim).all() and all(keys) and "\t" not in "".join(keys):
            return keys, numbers.flatten().cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid, UnicodeError:
        pass
    parsed = [parse_line(path, dim, number, line) for number, line in enumerate(lines, start) if line.strip(SPACES)]
    with np.errstate(over="ignore"):  # infinities are reported with their key
        return [key for key, _ in parsed], np.array([vector for _, vector in parsed], np.float32).ravel()


def parse_line(path: PathLike, dim: int, number: int, line: str) -> tuple[str, list[float]]:
    key, *fields = line.encode(errors="surrogateescape").strip().rsplit(None, dim)
    # A key may hold spaces, but one that ends in a number after a space is a row that is too long.
    surplus = sum(1 for _ in itertools.takewhile(is_number, key.split()[:0:-1]))
    if (inside := sum(map(is_number, key.split()[1:]))) >= max(dim - 1, 2):
        surplus = inside  # two rows have run together
    if len(fields) + surplus != dim:
        raise InputError(f"{path}, line {number}: expected {dim} numbers and found {len(fields) + surplus}")
    try:
        return key.decode(errors="surrogateescape"), list(map(float, fields))
    except ValueError:
        field = next(itertools.filterfalse(is_number, fields)).decode(errors="replace")
        raise InputError(f"{path}, line {number}: expected {dim} numbers and found {field[:40]!r}") from None


def is_number(field: str | bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
