"""Turning one space onto another (orthogonal Procrustes), to see which words changed."""

from typing import NamedTuple

import numpy as np

from wv_jax.errors import InputError, warn
from wv_jax.settings import require_settings
from wv_jax.vectors.embeddings import Embeddings, Neighbors
from wv_jax.vectors.nearest import unit


class Alignment(NamedTuple):
    """`moved` is the shared words, each with the cosine between its two vectors, the lowest first."""

    aligned: Embeddings
    rotation: np.ndarray
    moved: Neighbors


def align(source: Embeddings, target: Embeddings, *, top: int | None = 10_000) -> Alignment:
    """Rotate `source` so that the `top` most frequent shared words fit `target` best. Rare ones move by chance."""
    if source.dim != target.dim:
        raise InputError(f"cannot align {source.dim} dimensions with {target.dim}")
    require_settings(top=top)
    words = [word for word in source.words if word in target.vocabulary][:top]
    if not words:
        raise InputError("the two sets of vectors have no word in common")
    if len(words) <= source.dim:
        warn(f"{len(words)} shared words are too few to fix a rotation in {source.dim} dimensions")
    ours, theirs = (unit(model.vectors[model.vocabulary.encode(words)]) for model in (source, target))
    left, _, right = np.linalg.svd((ours.T @ theirs).astype(np.float64))
    rotation = (left @ right).astype(np.float32)
    cosines = np.sum(ours @ rotation * theirs, axis=1)
    moved = [(words[row], float(cosines[row])) for row in np.argsort(cosines, kind="stable").tolist()]
    return Alignment(source.transformed(lambda vectors: vectors @ rotation), rotation, moved)
