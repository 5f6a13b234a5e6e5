"""What happens to text before it is split: the normalizers of tokenizer.json."""

import functools
import itertools
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

Step = Callable[[str], str]

CONTROL = regex.compile(r"[[\p{Cc}\p{Cf}\p{Co}\ufffd]--[\t\n\r]]", regex.VERSION1)
MARK = regex.compile(r"\p{Mn}")
# BERT's own list, which is not all of Han.
CHINESE = regex.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f\U0002b920-\U0002ceaf"
    "\U0002f800-\U0002fa1f]"
)
SHORT = 256  # bytes, below which looking for plain stretches costs more than it saves


class ByCharacter(dict[int, str]):
    """A step that maps each character on its own, and remembers the result."""

    def __init__(self, rule: Step) -> None:
        self.rule = rule

    def __missing__(self, point: int) -> str:
        return self.setdefault(point, self.rule(chr(point)))

    def __call__(self, text: str) -> str:
        return text.translate(self)


def unicode_form(name: str) -> Step:
    return functools.partial(unicodedata.normalize, name)  # type: ignore[arg-type]


def lowercase(text: str) -> str:
    return text.replace("Σ", "σ").lower()  # tokenizers has no rule for a final sigma


def bert_step(clean_text: bool, handle_chinese_chars: bool, strip_accents: bool, lower: bool) -> Step:
    def rule(text: str) -> str:
        if clean_text:
            text = CONTROL.sub("", text)
        if handle_chinese_chars:
            text = CHINESE.sub(r" \g<0> ", text)
        if strip_accents:
            text = MARK.sub("", unicodedata.normalize("NFD", text))
        return lowercase(text) if lower else text

    return ByCharacter(rule)


@dataclass(frozen=True)
class Normalizer:
    steps: Sequence[Step] = ()

    def __call__(self, text: str) -> str:
        for step in self.steps:
            text = step(text)
        return text

    @functools.cached_property
    def ascii_rule(self) -> tuple[bytes, bytes]:
        """The arguments of `bytes.translate` that do the same to ASCII."""
        results = [self(chr(byte)).encode() for byte in range(128)]
        table = b"".join(result or b" " for result in results) + bytes(range(128, 256))
        return table, bytes(byte for byte, result in enumerate(results) if not result)

    def on_bytes(self, data: bytes) -> bytes:
        """The same for a buffer of texts. Stretches of ASCII, which are most of many corpora, take a shortcut."""
        if not self.steps:
            return data
        edges = [0, 0, len(data)] if len(data) < SHORT else [0, *unusual_stretches(data), len(data)]
        parts = [data[start:end] for start, end in itertools.pairwise(edges)]
        table, deleted = self.ascii_rule
        parts[::2] = [part.translate(table, deleted) for part in parts[::2]]
        parts[1::2] = [self(p.decode(errors="surrogateescape")).encode(errors="surrogateescape") for p in parts[1::2]]
        return b"".join(parts)

    def sources(self, text: str) -> list[tuple[int, int]]:
        """For each character of the result, the span of `text` from which it came."""
        if not self.steps or (text.isascii() and text.isprintable()):
            return list(itertools.pairwise(range(len(text) + 1)))
        spans: list[tuple[int, int]] = []
        for cluster in regex.finditer(r"\X", text):
            whole, singly = self(cluster[0]), list(map(self, cluster[0]))
            if whole == "".join(singly):
                spans += [(i, i + 1) for i, result in enumerate(singly, cluster.start()) for _ in result]
            else:
                spans += [cluster.span()] * len(whole)
        return spans


def unusual_stretches(data: bytes) -> list[int]:
    """Starts and ends of the stretches that are not ASCII, each with the letter before it, which a mark may join."""
    high = np.flatnonzero(np.frombuffer(data, np.uint8) - np.uint8(0x80) < 0x7F)
    if not len(high):
        return []
    gaps = np.flatnonzero(np.diff(high) > 16)
    starts, ends = np.maximum(high[np.r_[0, gaps + 1]] - 1, 0), high[np.r_[gaps, -1]] + 1
    return np.column_stack([starts, ends]).ravel().tolist()
