"""A subword tokenizer: text to ids and back."""

import copy
import functools
import itertools
import json
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wv_jax.errors import InputError
from wv_jax.text.files import PIECE_BYTES, PathLike, write_lines
from wv_jax.text.parallel import map_ahead
from wv_jax.text.sources import Source, in_groups, read_only_text
from wv_jax.text.subword.counting import number_words
from wv_jax.text.subword.segmenting import CONTINUING, STARTING, Model, build_trie, expand, rank_pairs, segment
from wv_jax.text.subword.spelling import BYTE_TOKENS, CONTINUES, visible_to_bytes
from wv_jax.text.subword.splitting import END, as_buffer, character_kinds, join_texts, split_words, to_bytes
from wv_jax.text.subword.tokenizer_json import Json, parse
from wv_jax.text.tokenizer import Tokens
from wv_jax.text.vocabulary import require_tokens

LONGEST_TEXT = 1 << 30  # bytes


@dataclass(frozen=True, eq=False)
class Encoded:
    """Many texts' ids in one array: text `i` is `ids[offsets[i]:offsets[i + 1]]`, or `self[i]`."""

    ids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def join(cls, parts: Iterable[tuple[np.ndarray, np.ndarray]]) -> Encoded:
        ids, offsets, size = [np.empty(0, np.int32)], [np.zeros(1, np.int64)], 0
        for some_ids, ends in parts:
            ids.append(some_ids)
            offsets.append(size + ends)
            size += len(some_ids)
        return cls(np.concatenate(ids), np.concatenate(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, text: int) -> np.ndarray:
        text = range(len(self))[text]
        return self.ids[self.offsets[text] : self.offsets[text + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.ids[start:end] for start, end in itertools.pairwise(self.offsets.tolist()))


class SubwordTokenizer:
    """Character BPE, WordPiece or byte-level BPE, from the content of a tokenizer.json.

    `train_tokenizer` and `load_tokenizer` make one. `tokens[i]` is the token with id `i`, and `index` the reverse.
    """

    def __init__(self, description: Json, merges: Iterable[tuple[str, str]] = ()) -> None:
        self._description, self._parts = description, parse(description)
        self.tokens, self.special_tokens = tuple(self._parts.tokens), tuple(self._parts.special)
        self.merges = tuple(self._parts.merges or merges)  # WordPiece's file does not keep them
        self.frame = self._parts.frame  # the special ids that go before and after a text
        self.index = dict(zip(self.tokens, itertools.count()))
        self._prefix = "" if self._parts.byte_level else CONTINUES
        self._kinds, self._model = character_kinds(self._parts.byte_level), self._compile()

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"SubwordTokenizer({len(self):,} tokens)"

    def encode(self, text: str, *, allow_special: bool = False, add_special: bool = False) -> list[int]:
        """The ids of one text.

        A special token's spelling is text like any other, unless `allow_special`. `add_special` puts around the
        ids what the model expects, such as BERT's [CLS] and [SEP].
        """
        ids: list[int] = []
        for stretch, special in self._stretches(text, allow_special):
            data = self._prepare(to_bytes(stretch) + END)
            ids += segment(data, split_words(data, self._kinds)[0], *self._model)[0].tolist()
            ids += [self.index[special]] if special else []
        before, after = self.frame
        return before + ids + after if add_special else ids

    def offsets(self, text: str, *, allow_special: bool = False) -> list[tuple[int, int]]:
        """For each id of `encode`, the start and end in `text` of the characters that it touches."""
        offsets, base = [], 0
        for stretch, special in self._stretches(text, allow_special):
            data, sources = self._prepare(to_bytes(stretch) + END), self._parts.normalizer.sources(stretch)
            spans = split_words(data, self._kinds)[0]
            _, stops, bounds = segment(data, spans, *self._model)
            starts = np.roll(stops, 1)
            starts[bounds[:-1]] = spans[:, 0]
            characters = np.cumsum(data & 0xC0 != 0x80) - 1
            firsts, lasts = characters[starts].tolist(), characters[np.maximum(stops - 1, starts)].tolist()
            offsets += [(base + sources[i][0], base + sources[j][1]) for i, j in zip(firsts, lasts, strict=True)]
            base += len(stretch) + len(special)
            offsets += [(base - len(special), base)] if special else []
        return offsets

    def encode_batch(self, texts: Iterable[str], *, allow_special: bool = False, add_special: bool = False) -> Encoded:
        """`encode` for many texts, on all cores."""
        if allow_special or add_special:
            encode = functools.partial(self.encode, allow_special=allow_special, add_special=add_special)
            each = map(encode, require_tokens(texts))
            return Encoded.join((np.array(ids, np.int32), np.array([len(ids)])) for ids in each)
        batches = map(join_texts, in_groups(require_tokens(texts), str, PIECE_BYTES))
        return Encoded.join(map_ahead(self._encode_buffer, batches))

    def encode_lines(self, source: Source, encoding: str = "utf-8") -> Encoded:
        """The ids of each line of files or folders, without the line ends, on all cores."""
        pieces = map_ahead(self.tokenize_lines, read_only_text(source, encoding))
        return Encoded.join((piece.codes, piece.ends) for piece in pieces)

    def decode(self, ids: Iterable[int], *, skip_special: bool = False) -> str:
        """Byte-level BPE gives the text back exactly. `##` tokenizers do not keep the spacing between words."""
        ids = list(ids)
        if ids and not 0 <= min(ids) <= max(ids) < len(self):
            raise InputError(f"ids go from 0 to {len(self) - 1}, and these go from {min(ids)} to {max(ids)}")
        skipped = {self.index[token] for token in self.special_tokens if skip_special}
        data = b"".join([self._spelled[number] for number in ids if number not in skipped])
        data = data if self._parts.byte_level else data.removeprefix(b" ")
        try:
            return data.decode(errors="surrogatepass")
        except UnicodeDecodeError:  # the ids stop inside a character
            return data.decode(errors="replace")

    def tokenize(self, text: str) -> list[str]:
        return [self.tokens[number] for number in self.encode(text)]

    def tokenize_lines(self, text: str) -> Tokens:
        return Tokens(self._parts.tokens, *self._encode_buffer(to_bytes(text).replace(b"\n", END)))

    def detokenize(self, tokens: Iterable[str]) -> str:
        try:
            return self.decode([self.index[token] for token in require_tokens(tokens)])
        except KeyError as error:
            raise InputError(f"{error} is not one of the tokenizer's tokens") from None

    def split_word(self, word: str, known: Container[str]) -> list[str]:
        """A word's tokens as it stands inside a text. One that is not `known` gives way to its longest known parts."""
        pieces = []
        for token in self.tokenize(" " + word):
            while token and token not in known and token not in self._parts.fallback:
                least = len(self._prefix) * token.startswith(self._prefix) + 1
                cut = next((end for end in range(min(len(token), 100), least, -1) if token[:end] in known), least)
                pieces.append(token[:cut])
                token = token[cut:] and self._prefix + token[cut:]
            pieces.append(token)
        pieces = [piece for piece in pieces if piece in known and piece in self.index]
        return pieces if any(self._spelled[self.index[piece]].strip() for piece in pieces) else []  # not just the space

    def whole_word(self, token: str) -> str | None:
        spelled = self._spelled[self.index[token]] if token in self.index else b""
        return spelled[1:].decode(errors="replace") if spelled.startswith(b" ") else None

    def to_json(self) -> Json:
        return copy.deepcopy(self._description)

    def save(self, path: PathLike) -> None:
        """Write a tokenizer.json."""
        write_lines(path, [json.dumps(self._description, ensure_ascii=False)])

    def _prepare(self, data: bytes) -> np.ndarray:
        if len(data) > LONGEST_TEXT:
            raise InputError(f"one text may hold up to {LONGEST_TEXT:,} bytes; cut it into lines")
        return as_buffer(self._parts.normalizer.on_bytes(data))

    def _encode_buffer(self, texts: bytes) -> tuple[np.ndarray, np.ndarray]:
        data = self._prepare(texts)
        spans, ends = split_words(data, self._kinds)
        numbers, distinct = number_words(data, spans)
        ids, _, bounds = segment(data, distinct, *self._model)
        return expand(numbers, ids, bounds, ends)

    def _stretches(self, text: str, allow_special: bool) -> Iterable[tuple[str, str]]:
        """Each stretch of plain text, with the special token after it or an empty string."""
        if not isinstance(text, str):
            raise InputError(f"expected one string, not {type(text).__name__}; encode_batch takes many")
        if not (allow_special and self.special_tokens):
            return [(text, "")]
        longest_first = sorted(self.special_tokens, key=len, reverse=True)
        parts = re.split(f"({'|'.join(map(re.escape, longest_first))})", text)
        return zip(parts[::2], [*parts[1::2], ""], strict=True)

    @functools.cached_property
    def _spelled(self) -> list[bytes]:
        """What each token adds to a decoded text."""
        if self._parts.byte_level:
            return [to_bytes(t) if t in self.special_tokens else visible_to_bytes(t) for t in self.tokens]
        closing = {".", ",", "?", "!"} if self._parts.cleanup else set()
        spelled = [to_bytes(t[2:] if t.startswith(CONTINUES) else " " * (t not in closing) + t) for t in self.tokens]
        for byte, token in enumerate(BYTE_TOKENS if self._parts.fallback == BYTE_TOKENS else []):
            spelled[self.index[token]] = bytes([byte])
        return spelled

    def _compile(self) -> Model:
        parts, index, prefix = self._parts, self.index, self._prefix
        words = [t for t in index.keys() - parts.special if parts.merges is None or len(t.removeprefix(prefix)) == 1]
        roots = [CONTINUING if prefix and word.startswith(prefix) else STARTING for word in words]
        spell = visible_to_bytes if parts.byte_level else to_bytes
        spelled = [spell(word.removeprefix(prefix)) for word in words]
        columns = (np.array(column, np.int64) for column in (list(map(len, spelled)), roots, [index[w] for w in words]))
        pairs = [(index[a], index[b], index[a + b.removeprefix(prefix)]) for a, b in parts.merges or []]
        merges = np.array(pairs, np.int32).reshape(-1, 3)
        trie, node_tokens = build_trie(as_buffer(b"".join(spelled)), *columns)
        return Model(
            trie,
            node_tokens,
            rank_pairs(merges),
            merges[:, 2].copy(),
            np.array([index[token] for token in parts.fallback], np.int32),
            CONTINUING if prefix else STARTING,
            parts.longest_word,
        )
