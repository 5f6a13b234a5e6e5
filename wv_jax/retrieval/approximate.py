"""Approximate search: faiss makes a shortlist from compressed vectors, and the real ones rank it."""

import dataclasses
import math
from functools import cached_property
from typing import Any

import numpy as np

from wv_jax.errors import import_extra
from wv_jax.vectors.nearest import nearest_units, top_k

TRAINING_VECTORS_PER_CELL = 40
SHORTLIST = 6  # times the hits that are asked for
TRIAL_QUERIES, TRIAL_HITS, TRIAL_RECALL = 300, 10, 0.985


@dataclasses.dataclass(frozen=True, eq=False)
class Cells:
    """A serialized faiss index, learned from `trained_on` vectors, of whose cells a query visits `probes`."""

    data: np.ndarray
    trained_on: int
    probes: int = 1
    shortlist: int = SHORTLIST

    @classmethod
    def build(cls, vectors: np.ndarray) -> Cells:
        faiss, (size, dim), rng = import_extra("faiss", "search"), vectors.shape, np.random.default_rng(0)
        cells = int(min(math.sqrt(size) * 4, size / TRAINING_VECTORS_PER_CELL))
        index = faiss.index_factory(dim, f"IVF{cells},PQ{dim if dim % 2 else dim // 2}x4fsr")
        index.train(vectors[np.sort(rng.permutation(size)[: cells * TRAINING_VECTORS_PER_CELL])])
        index.add(vectors)
        return cls(faiss.serialize_index(index), size).tuned(vectors)

    def extended(self, vectors: np.ndarray) -> Cells:
        """For the same vectors with more after them. Once they have doubled, the cells are learned anew."""
        if len(vectors) > 2 * self.trained_on:
            return self.build(vectors)
        faiss = import_extra("faiss", "search")
        index = faiss.deserialize_index(self.data)
        index.add(vectors[index.ntotal :])
        return Cells(faiss.serialize_index(index), self.trained_on).tuned(vectors)

    def tuned(self, vectors: np.ndarray) -> Cells:
        """With as little effort as finds the true neighbours of some of the vectors themselves."""
        queries = vectors[np.random.default_rng(0).integers(len(vectors), size=TRIAL_QUERIES)]
        worst = nearest_units(vectors, queries, TRIAL_HITS + 1)[1][:, -1:] - 1e-6  # by score, since texts repeat
        cells, index = self, self.index
        while cells.probes < index.nlist:
            if np.mean(cells.search(vectors, queries, TRIAL_HITS + 1)[1][:, 1:] >= worst) >= TRIAL_RECALL:
                break
            probes = math.ceil(cells.probes * 1.4)
            cells = Cells(self.data, self.trained_on, probes, max(SHORTLIST, probes // 8))
            vars(cells)["index"] = index
        return cells

    @cached_property
    def index(self) -> Any:
        return import_extra("faiss", "search").deserialize_index(self.data)

    def search(self, vectors: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their cosines. Where the cells visited hold fewer than `k`, the rest score minus infinity."""
        self.index.nprobe = math.ceil(self.probes * max(k / TRIAL_HITS, 1) ** 0.5)
        rows = np.sort(self.index.search(queries, max(k, TRIAL_HITS) * self.shortlist)[1])  # ties go to the first
        scores = np.array([vectors[some] @ query for some, query in zip(rows, queries, strict=True)])
        scores[rows < 0] = -np.inf
        best = top_k(scores, k)
        return np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1)
