"""Word-level tokenizers."""

import functools
import importlib
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex

from wv_jax.text.tokenizer import Tokens

# A query tokenizes one word, and should not wait for Arrow. A lazy module would not be safe in threads.
arrow = functools.partial(importlib.import_module, "wv_jax.text.arrow")

SPLIT_BY_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\uff70\uff9e\uff9f]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{SPLIT_BY_CHARACTER}]"
LETTERS = rf"{LETTER}[{LETTER}\p{{M}}\u200c\u200d]*"
WORD = rf"""
    {LETTERS} (?: (?: _+ | ' | (?<=\d)[.,](?=\d) ) {LETTERS} )*
    | {SPLIT_BY_CHARACTER} \p{{M}}*
    | (?= \p{{Emoji_Presentation}} | \p{{Extended_Pictographic}}\ufe0f ) \X
"""
# Soft hyphens, word joiners, direction marks and stray byte-order marks are invisible in a word.
INVISIBLE = "[\u00ad\u200e\u200f\u2060\ufeff]"
UNSPACED_SCRIPT = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"

compiled = functools.cache(lambda pattern: regex.compile(pattern, regex.VERBOSE | regex.VERSION1))


class SpacedTokenizer(ABC):
    """A tokenizer whose tokens never span a space, so that it need see each distinct chunk only once."""

    @abstractmethod
    def tokenize(self, text: str) -> list[str]: ...

    @abstractmethod
    def shortcut(self, chunks: Any) -> Any:
        """For an Arrow array of chunks: the token of each one that is plainly one token, else null."""

    def tokenize_lines(self, text: str) -> Tokens:
        return arrow().tokenize_by_chunk(text, self.tokenize, self.shortcut)

    def detokenize(self, tokens: Iterable[str]) -> str:
        return " ".join(tokens)


@dataclass(frozen=True)
class WordTokenizer(SpacedTokenizer):
    """Lower-case NFC words without their punctuation, in any script.

    >>> WordTokenizer().tokenize("Don’t pay 1,000.50 (or more) in 東京!")
    ["don't", 'pay', '1,000.50', 'or', 'more', 'in', '東', '京']
    """

    def tokenize(self, text: str) -> list[str]:
        text = text.lower()
        if not text.isascii():
            text = unicodedata.normalize("NFC", compiled(INVISIBLE).sub("", text)).replace("’", "'")
        return compiled(WORD).findall(text)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Where each word starts and ends in the text as given."""
        if not text.isascii():  # stand-ins of the same length, which a word keeps
            text = compiled(INVISIBLE).sub("\u200d", text).replace("’", "'")
        return [match.span() for match in compiled(WORD).finditer(text)]

    def shortcut(self, chunks: Any) -> Any:
        return arrow().plain_words(chunks)

    def to_json(self) -> str:
        return "words"


@dataclass(frozen=True)
class WhitespaceTokenizer(SpacedTokenizer):
    """Tokens as written, for text that is already tokenized."""

    def tokenize(self, text: str) -> list[str]:
        return text.split()

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in re.finditer(r"\S+", text)]

    def shortcut(self, chunks: Any) -> Any:
        return arrow().printable(chunks)

    def to_json(self) -> str:
        return "whitespace"


def fold(word: str) -> str:
    """The same for all of a word's spellings in any letter case."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold()).replace("’", "'")


def is_mostly_unspaced(words: list[str], counts: np.ndarray) -> bool:
    """Whether over half of the letters are in a script that puts no spaces between words."""
    unspaced = compiled(UNSPACED_SCRIPT).match
    letters = np.fromiter(map(len, words), np.int64, len(words)) * counts
    return bool(letters[[not w.isascii() and bool(unspaced(w)) for w in words]].sum() > letters.sum() / 2)
