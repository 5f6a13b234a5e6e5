"""What every tokenizer offers."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple, Protocol, TypeGuard

import numpy as np


class Tokens(NamedTuple):
    """Many lines of tokens: token `i` is `distinct[codes[i]]`, and line `j` ends before token `ends[j]`.

    Tokens after the last end belong to a line that the next `Tokens` continues.
    """

    distinct: list[str]
    codes: np.ndarray
    ends: np.ndarray


class Tokenizer(Protocol):
    def tokenize(self, text: str) -> list[str]:
        """The tokens of one text."""

    def tokenize_lines(self, text: str) -> Tokens:
        """The same for megabytes of text at once, with a line end at each line feed."""

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Where each token starts and ends in the text."""

    def detokenize(self, tokens: Iterable[str]) -> str:
        """Tokens back to text, as far as the tokenizer kept it."""

    def to_json(self) -> Any:
        """A description from which `load_tokenizer` makes the same tokenizer."""


class WordSplitter(Tokenizer, Protocol):
    def split_word(self, word: str, known: Container[str]) -> list[str]:
        """The `known` subwords that spell as much of the word as they can."""

    def whole_word(self, token: str) -> str | None:
        """The word that a token spells if it starts one."""


def splits_words(tokenizer: Tokenizer) -> TypeGuard[WordSplitter]:
    return hasattr(tokenizer, "split_word")
