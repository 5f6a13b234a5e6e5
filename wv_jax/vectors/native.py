"""The native format: one safetensors file with JSON inside. See docs/formats.md."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

import wv_jax as wv
from wv_jax.errors import InputError
from wv_jax.text.files import PathLike
from wv_jax.text.registry import stored_tokenizer
from wv_jax.text.vocabulary import Vocabulary
from wv_jax.vectors.embeddings import Embeddings

VERSION = 1
VERSION_KEY = "wv_jax_format"
TABLE_PREFIX = "tables/"
CLASSES = {"embeddings": "Embeddings", "bilm": "BiLM"}  # public names, which load when they are needed
WORD_TABLES = ["input", "output", "input_bias", "output_bias", "word_weights"]
BY_WORD = {"vectors", "counts", *(TABLE_PREFIX + name for name in WORD_TABLES)}


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], description: Mapping[str, Any]) -> None:
    # As a tensor, the JSON escapes safetensors' limit of 100 MB on its header.
    text = np.frombuffer(json.dumps(description, default=np.generic.item).encode(), np.uint8)
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    try:
        save_file({**tensors, "json": text}, path, metadata={VERSION_KEY: str(VERSION)})
    except SafetensorError as error:
        raise OSError(str(error)) from error


def map_arrays(path: PathLike) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """What `write_arrays` wrote, with the arrays memory-mapped."""
    if not os.path.isfile(path):
        raise InputError(f"cannot read {path}: {'it is a folder' if os.path.isdir(path) else 'no such file'}")
    try:
        with safe_open(path, "numpy") as file:  # checks that the header fits the file
            version = (file.metadata() or {}).get(VERSION_KEY)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is not a whole .wv file or index: {error}") from error
    if version is None:
        raise InputError(f"{path} is a safetensors file, but not one that wv-jax wrote")
    if version != str(VERSION):
        raise InputError(f"{path} has format version {version} and this wv-jax reads {VERSION}: upgrade it")
    # safetensors would copy each tensor into memory, so the views are made here.
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int(data[:8].view("<u8")[0])
    arrays = {
        name: data[start:][slice(*entry["data_offsets"])].view(numpy_type(entry["dtype"])).reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
        if name != "__metadata__"
    }
    return arrays, json.loads(arrays.pop("json").tobytes())


@contextmanager
def reporting_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error!r:.80}") from error


def numpy_type(name: str) -> np.dtype:
    return np.dtype(bool if name == "BOOL" else f"<{name[0].lower()}{int(name[1:]) // 8}")


def write(embeddings: Embeddings, path: Path) -> None:
    arrays = {"vectors": embeddings.vectors, "counts": embeddings.vocabulary.counts}
    arrays |= {TABLE_PREFIX + name: table for name, table in embeddings.tables.items()}
    description = {
        "kind": embeddings.kind,
        "words": embeddings.words,
        "unknown": embeddings.vocabulary.unknown,
        "tokenizer": embeddings.tokenizer.to_json(),
        "metadata": dict(embeddings.metadata),
    }
    write_arrays(path, arrays, description)


def read(path: PathLike, limit: int | None = None) -> Embeddings:
    with reporting_damage(path):
        arrays, description = map_arrays(path)
        if (kind := description["kind"]) not in CLASSES:
            raise InputError(f"{path} holds no word vectors: it is of the kind {kind!r}")
        words, unknown = description["words"][:limit], description["unknown"]
        arrays = {name: array[:limit] if name in BY_WORD else array for name, array in arrays.items()}
        if "contexts" in description["metadata"] and limit:  # then the output table's rows are not words
            arrays.pop(TABLE_PREFIX + "output")
        return getattr(wv, CLASSES[kind])(
            Vocabulary(words, arrays.pop("counts"), unknown if unknown and unknown in words else None),
            arrays.pop("vectors"),
            stored_tokenizer(description["tokenizer"]),
            {name.removeprefix(TABLE_PREFIX): table for name, table in arrays.items()},
            description["metadata"],
        )
