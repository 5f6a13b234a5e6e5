"""BERT as an encoder: windows, layers and pooling around its network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import jax
import numpy as np

from wv_jax.encoders.packing import CHARACTERS_AT_ONCE, Layers, cut_windows, layer_weights, mix, run_packed
from wv_jax.nn.transformer import BertParams, BertShape, bert_states
from wv_jax.text.sources import in_groups
from wv_jax.text.subword.tokenizer import SubwordTokenizer
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.encoder import Occurrences, require_texts
from wv_jax.vectors.nearest import unit

# From the states of a text's windows.
POOLINGS = {
    "mean": lambda windows: sum(states.sum(axis=0) for states in windows) / sum(map(len, windows)),
    "cls": lambda windows: sum(states[0] for states in windows) / len(windows),
    "max": lambda windows: np.concatenate(windows).max(axis=0),
}


@dataclass(frozen=True, eq=False, repr=False)
class Bert:
    """`load_bert` makes one. A text of more than `length` tokens is read in windows."""

    params: BertParams
    shape: BertShape
    tokenizer: SubwordTokenizer
    length: int
    pooling: str = "mean"
    unit_length: bool = False
    layers: Layers = (-1,)

    def __post_init__(self) -> None:
        vars(self)["layers"] = layer_weights(self.layers, len(self.params.layers))

    @property
    def dim(self) -> int:
        return self.params.tokens.shape[1]

    @cached_property
    def fingerprint(self) -> str:
        settings = [self.shape, self.length, self.pooling, self.unit_length, self.layers]
        return checksum([*settings, self.tokenizer.to_json(), *jax.tree.leaves(self.params)])

    def __repr__(self) -> str:
        return f"Bert({len(self.params.layers)} layers, {self.dim} dimensions, {self.pooling} pooling)"

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        pooled = (POOLINGS[self.pooling](windows) for _, windows in self._read(texts))
        vectors = np.fromiter(pooled, np.dtype((np.float32, [self.dim])))
        return unit(vectors) if self.unit_length else vectors

    def encode_words(self, texts: Iterable[str]) -> list[Occurrences]:
        before, after = map(len, self.tokenizer.frame)
        inner = ((text, [w[before : len(w) - after] for w in windows]) for text, windows in self._read(texts))
        return [Occurrences.pooled(text, self.tokenizer.offsets(text), np.concatenate(own)) for text, own in inner]

    def _read(self, texts: Iterable[str]) -> Iterator[tuple[str, list[np.ndarray]]]:
        before, after = (np.array(ids, np.int32) for ids in self.tokenizer.frame)

        def framed(ids: np.ndarray) -> list[np.ndarray]:
            return [
                np.concatenate([before, w, after]) for w in cut_windows(ids, self.length - len(before) - len(after))
            ]

        def network(ids: np.ndarray, segments: np.ndarray) -> np.ndarray:
            return mix(bert_states(self.params, ids, segments, self.shape), self.layers)

        for some in in_groups(require_texts(texts), str, CHARACTERS_AT_ONCE):
            windows = list(map(framed, self.tokenizer.encode_batch(some)))
            yield from zip(some, run_packed(network, windows, self.dim), strict=True)
