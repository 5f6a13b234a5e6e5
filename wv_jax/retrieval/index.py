"""Passages, their vectors and their model, in one file."""

import dataclasses
import importlib.util
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from wv_jax.errors import InputError, how_to_install, require_range, warn
from wv_jax.retrieval.approximate import Cells
from wv_jax.retrieval.encoders import is_hub_name, load_encoder
from wv_jax.retrieval.passages import Hit, Passages
from wv_jax.text.files import PathLike, replacing
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.encoder import Encoder, require_texts
from wv_jax.vectors.native import map_arrays, reporting_damage, write_arrays
from wv_jax.vectors.nearest import lengths, nearest_units, unit

LARGE = 100_000  # passages, from which search is approximate
PASSAGE_ARRAYS = Passages._fields[:4]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Index:
    """Search by meaning. `model` holds the arguments of `load_encoder`, if the encoder was given by name."""

    encoder: Encoder
    model: dict[str, Any]
    vectors: np.ndarray
    passages: Passages
    cells: Cells | None = None
    exact: bool = False
    files_seen: dict[Path, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def build(
        cls,
        model: PathLike | Encoder,
        texts: Iterable[str],
        *,
        source: PathLike = "",
        exact: bool = False,
        **options: Any,
    ) -> Index:
        """`model` is an encoder, or a name for `load_encoder` with its `options`. `exact` never approximates."""
        encoder, named = resolve(model, options)
        return cls(encoder, named, np.empty((0, encoder.dim), np.float32), Passages(), None, exact).add(
            texts, source=source
        )

    def add(self, texts: Iterable[str], *, source: PathLike = "") -> Index:
        """A new index with these passages too. Blank ones are only counted; without a `source`, counting goes on."""
        source, texts = os.fspath(source), list(require_texts(texts))
        before = 0 if source else self.passages.last_line
        numbered = {line: text for line, text in enumerate(texts, before + 1) if text.strip()}
        if not numbered:
            raise InputError(f"{source or 'the list'} holds no passages")
        if source and source in self.passages.sources:  # such as a file that has grown
            known = self.passages.of_source(source)
            numbered = {line: text for line, text in numbered.items() if (line, text) not in known}
            if not numbered:
                warn(f"the index already has all of {source}")
                return self
        fresh = self.encoder.encode(numbered.values())
        fresh /= lengths(fresh)[:, None]
        if lost := np.flatnonzero(~fresh.any(axis=1)).tolist():
            warn(f"the model knows no word of line {list(numbered)[lost[0]]} ({len(lost):,} such in all)")
        vectors = np.concatenate([self.vectors, fresh]) if len(self) else fresh
        passages = self.passages.extended(list(numbered.values()), list(numbered), source, before + len(texts))
        cells, seen = self._cells_for(vectors), dict(self.files_seen)
        return dataclasses.replace(self, vectors=vectors, passages=passages, cells=cells, files_seen=seen)

    def search(self, query: str, k: int = 10, *, exact: bool = False) -> list[Hit]:
        """The `k` passages of highest cosine to the query, best first."""
        return self.search_batch([query], k, exact=exact)[0]

    def search_batch(self, queries: Iterable[str], k: int = 10, *, exact: bool = False) -> list[list[Hit]]:
        require_range("k", k, 1)
        queries = list(require_texts(queries))
        vectors = unit(self.encoder.encode(queries))
        for query, vector in zip(queries, vectors, strict=True):
            if not query.strip() or not vector.any():
                raise InputError(f"the query {query[:80]!r} holds no word that the model knows")
        rows, scores = self.nearest(vectors, k, exact=exact)
        if not (np.abs(scores) < 1.01).all():
            raise InputError("the index is damaged: its vectors are not of unit length")
        with reporting_damage("the index"):
            return [
                list(map(self.passages.hit, *found, strict=True))
                for found in zip(rows.tolist(), scores.tolist(), strict=True)
            ]

    def nearest(self, vectors: np.ndarray, k: int, *, exact: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """For each unit vector, the `k` nearest rows of `self.vectors` and their cosines."""
        if self.cells and not exact and len(vectors) and k < len(self) / 100:
            rows, scores = self.cells.search(self.vectors, vectors, k)
            if np.isfinite(scores).all():
                return rows, scores
        return nearest_units(self.vectors, vectors, k)

    def save(self, path: PathLike) -> None:
        """The file changes all at once or not at all."""
        arrays = {"vectors": self.vectors, **{name: getattr(self.passages, name) for name in PASSAGE_ARRAYS}}
        description: dict[str, Any] = {"kind": "index", "model": self.model, "fingerprint": self.encoder.fingerprint}
        description |= {"sources": self.passages.sources, "last_line": self.passages.last_line}
        description |= {"exact": self.exact, "cells": None}
        if self.cells:
            arrays["cells"] = self.cells.data
            description["cells"] = {name: getattr(self.cells, name) for name in ("trained_on", "probes", "shortlist")}
        self.require_replaceable(target := Path(path).resolve())
        with replacing(path) as draft:
            write_arrays(draft, arrays, description | {"checksum": structure_checksum(arrays)})
            if (now := version_of(target)) and self.files_seen.get(target, now) != now:
                raise InputError(f"{path} was changed by another writer meanwhile, and is left so; add to it again")
        self.files_seen[target] = version_of(target)

    @classmethod
    def open(cls, path: PathLike, model: PathLike | Encoder | None = None) -> Index:
        """`model` is needed only if it has moved, or was not given by name."""
        seen = {Path(path).resolve(): version_of(Path(path))}
        with reporting_damage(path):
            arrays, description = map_arrays(path)
            if description["kind"] != "index":
                raise InputError(f"{path} is not an index; `wv index` makes one")
            if description["checksum"] != structure_checksum(arrays):
                raise InputError(f"{path} is damaged: its checksum does not match")
            options, fingerprint = dict(description["model"]), description["fingerprint"]
            passages = Passages._make(map((arrays | description).get, Passages._fields))
            cells = description["cells"] and Cells(arrays["cells"], **description["cells"])
        name = options.pop("model", None)
        if model is None and not (name and (is_hub_name(name) or os.path.exists(name))):
            raise InputError(
                f"the model of {path} is {f'no longer at {name}' if name else 'unnamed'}; give it with --model"
            )
        if isinstance(options.get("layers"), dict):  # JSON's keys are strings
            options["layers"] = {int(layer): weight for layer, weight in options["layers"].items()}
        model = name if model is None else model
        encoder, named = resolve(model, options if isinstance(model, str | os.PathLike) else {})
        if encoder.fingerprint != fingerprint:
            made = f"{name} as it was then" if name else "an encoder that was not named"
            raise InputError(f"{path} was made with {made}, and {model} is another model; give that, or index again")
        return cls(
            encoder, named or description["model"], arrays["vectors"], passages, cells, description["exact"], seen
        )

    @staticmethod
    def require_replaceable(path: PathLike) -> None:
        """An index has no fixed ending, so nothing but its content tells it from a file that must stay."""
        if os.path.isfile(path) and os.path.getsize(path):
            try:
                is_index = map_arrays(path)[1]["kind"] == "index"
            except InputError:
                is_index = False
            if not is_index:
                raise InputError(f"{path} exists and is not a whole index; choose another output, or delete it")

    def __len__(self) -> int:
        return len(self.vectors)

    def __repr__(self) -> str:
        return f"Index({len(self):,} passages, {'approximate' if self.cells else 'exact'})"

    def _cells_for(self, vectors: np.ndarray) -> Cells | None:
        if self.cells:
            return self.cells.extended(vectors)
        if self.exact or len(vectors) < LARGE:
            return None
        if importlib.util.find_spec("faiss"):
            return Cells.build(vectors)
        warn(f"search stays exact and slow without faiss; {how_to_install('search')}")
        return None


def resolve(model: PathLike | Encoder, options: dict[str, Any]) -> tuple[Encoder, dict[str, Any]]:
    if isinstance(model, str | os.PathLike):
        name = model if is_hub_name(model) else os.path.abspath(model)
        encoder = load_encoder(model, **options)
        layers = {"layers": encoder.layers} if hasattr(encoder, "layers") else {}
        return encoder, {"model": name, **options, **layers}
    if options:
        raise InputError(f"{', '.join(options)} goes with a model's name, and this is an encoder")
    return model, {}


def structure_checksum(arrays: dict[str, np.ndarray]) -> str:
    """Of what is small, and read in full."""
    return checksum(arrays[name] for name in sorted(arrays.keys() - {"vectors", "utf8"}))


def version_of(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None
