"""A trained bidirectional language model as an encoder."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from wv_jax.encoders.packing import CHARACTERS_AT_ONCE, Layers, cut_windows, layer_weights, mix, run_packed
from wv_jax.text.sources import in_groups
from wv_jax.text.tokenizer import splits_words
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.encoder import Occurrences, Spans, require_texts

WINDOW = 256  # tokens


def table_name(direction: int, layer: int, part: str) -> str:
    return f"{('forward', 'backward')[direction]}/{layer}/{part}"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class BiLM(Embeddings):
    """As `Embeddings` it is its input layer. `encode` and `encode_words` read the context, and mix `layers`."""

    kind = "bilm"
    layers: Layers = (-1,)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["layers"] = layer_weights(self.layers, self.metadata["depth"])

    @cached_property
    def fingerprint(self) -> str:
        return checksum([super().fingerprint, self.layers])

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        means = (states.sum(axis=0) / max(len(states), 1) for _, _, states in self._read(texts))
        return np.fromiter(means, np.dtype((np.float32, [self.dim])))

    def encode_words(self, texts: Iterable[str]) -> list[Occurrences]:
        return [Occurrences.pooled(*read) for read in self._read(texts)]

    def _read(self, texts: Iterable[str]) -> Iterator[tuple[str, Spans, np.ndarray]]:
        # A query for a word needs neither JAX nor scipy.
        import jax

        from wv_jax.nn.lstm import Lstm, bilm_states
        from wv_jax.vectors.sentences import token_vectors

        def stack(direction: int) -> list[Lstm]:
            layers = range(self.metadata["depth"])
            return [Lstm(*(self.tables[table_name(direction, i, part)] for part in Lstm._fields)) for i in layers]

        def network(inputs: np.ndarray, lines: np.ndarray) -> np.ndarray:
            with jax.default_matmul_precision("highest"):  # or an accelerator's rounding depends on the other texts
                return mix(bilm_states((stack(0), stack(1)), inputs, lines), self.layers)

        for some in in_groups(require_texts(texts), str, CHARACTERS_AT_ONCE):
            spans = list(map(self.tokenizer.offsets, some))
            tokens = [token for text, own in zip(some, spans, strict=True) for token in self._tokens(text, own)]
            inputs = np.split(token_vectors(self, tokens)[1][:, : self.dim // 2], np.cumsum(list(map(len, spans)))[:-1])
            states = run_packed(network, [cut_windows(own, WINDOW) for own in inputs], self.dim)
            yield from zip(some, spans, map(np.concatenate, states), strict=True)

    def _tokens(self, text: str, spans: Spans) -> list[str]:
        """One for each span."""
        if splits_words(self.tokenizer):
            return self.tokenizer.tokenize(text)
        return ["".join(self.tokenizer.tokenize(text[start:end])) for start, end in spans]
