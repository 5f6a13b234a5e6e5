"""Opening files: compressed or not, decoded in bounded pieces, and replaced only when whole."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import secrets
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from wv_jax.errors import InputError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
DRAFT = ".wv-draft-"
PIECE_BYTES = 1 << 22
LONGEST_RUN = 1 << 26  # characters without a space or a line end
COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def format_suffix(path: PathLike) -> str:
    """The ending that names a file's format: `.txt` for both `a.TXT` and `a.txt.gz`."""
    path = Path(os.fspath(path).lower())
    return Path(path.stem).suffix if path.suffix in COMPRESSORS else path.suffix


def opener(path: PathLike) -> Callable[..., Any]:
    return COMPRESSORS.get(Path(path).suffix.lower(), open)


@contextmanager
def reading(path: PathLike) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if its ending says so; `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == STANDARD_INPUT else opener(path)(path, "rb") as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def require_writable(path: PathLike) -> None:
    """Fail now, and not after an hour of training."""
    folder = Path(path).resolve().parent
    if Path(path).is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {folder} is missing or read-only")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A path beside `path` to write to, which takes its place only if the block succeeds."""
    require_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f"{DRAFT}{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        draft.touch()
        mode = (target if target.exists() else draft).stat().st_mode  # a private file stays private
        draft.chmod(mode | 0o600)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left behind in a folder of ours. safetensors makes drafts of its own."""
    for draft in [*folder.glob(f"{DRAFT}*"), *folder.glob(".tmp??????")]:
        draft.unlink()


def require_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not a text encoding that Python knows") from error


def decode(path: PathLike, encoding: str, errors: str) -> Iterator[str]:
    """The file's text in arbitrary pieces, with every kind of line end as a line feed."""
    require_encoding(encoding)
    decoder, newlines = codecs.getincrementaldecoder(encoding)(errors), io.IncrementalNewlineDecoder(None, True)
    line, advice = 1, "save the file as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16"
    with reading(path) as file:
        while True:
            raw = file.read(PIECE_BYTES)
            try:
                text = decoder.decode(raw, final=not raw)
            except UnicodeDecodeError as error:
                line += newlines.decode(error.object[: error.start].decode(encoding, "replace"), True).count("\n")
                byte = error.object[error.start]
                raise InputError(f"{path}, line {line}: byte 0x{byte:02x} is not {encoding}; {advice}") from error
            except UnicodeError as error:
                raise InputError(f"{path}, line {line}: {error}; {advice}") from error
            if line == 1 and text.count("\0", 0, 4096) > len(text[:4096]) / 4:
                raise InputError(f"{path}, line 1: NUL bytes, so this is not {encoding} text; {advice}")
            if "\r" in text or newlines.getstate()[1]:  # translating costs more than decoding
                text = newlines.decode(text, final=not raw)
            yield text
            line += text.count("\n")
            if not raw:
                return


def read_text(path: PathLike, encoding: str = "utf-8", errors: str = "strict", last_end: str = "\n") -> Iterator[str]:
    """The file's text in pieces of a few megabytes, without a byte-order mark.

    A piece ends with a line feed, or before a space where one line is longer than a piece. A last line
    without an end gets `last_end`.
    """
    rest = ""
    for index, text in enumerate(decode(path, encoding, errors)):
        text = rest + text if index else text.removeprefix("\ufeff")
        cut = text.rfind("\n") + 1
        if not cut and len(text) > PIECE_BYTES // 4:
            cut = max(text.rfind(" "), text.rfind("\t"), 0)
        if cut:
            yield text[:cut]
        rest = text[cut:]
        if len(rest) > LONGEST_RUN:
            raise InputError(f"{path} has over {LONGEST_RUN:,} characters in a row with no space or line end")
    if rest:
        yield rest + last_end


def read_lines(path: PathLike, encoding: str = "utf-8") -> list[str]:
    """All the lines of a file that fits in memory, without their ends."""
    return "".join(read_text(path, encoding)).split("\n")[:-1]


def read_json(path: PathLike, encoding: str = "utf-8") -> Any:
    try:
        return json.loads("".join(read_text(path, encoding)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from error


def write_lines(path: PathLike, lines: Iterable[str]) -> int:
    """As UTF-8, compressed if the ending says so. Gives the number of lines."""
    with replacing(path) as draft, opener(draft)(draft, "wt", encoding="utf-8", newline="\n") as file:
        return sum(bool(file.write(line + "\n")) for line in lines)
