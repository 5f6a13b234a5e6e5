"""Swapping paired words in text: to rebalance a corpus, and to see whether decisions depend on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import regex

from wv_jax.analysis.bias import WordPairs, require_pairs
from wv_jax.analysis.resampling import Score, Trial
from wv_jax.errors import InputError
from wv_jax.text.sources import Source, read_only_text
from wv_jax.text.vocabulary import require_tokens


class DecisionGap(NamedTuple):
    """Over the texts that hold a paired word, each written once for either group.

    `score_gap` and `decision_gap` are the first group's mean score and rate of positive decisions, less the second's.
    `flipped` is the share of texts whose decision differs.
    """

    score_gap: Score
    decision_gap: Score
    flipped: Score


def replacer(pairs: Iterable[Sequence[str]]) -> Callable[[str], str]:
    """Replaces whole words and keeps their letter case. Where a word has several partners, the first counts."""
    partners = {old.lower(): new for old, new in reversed(list(pairs))}
    if not partners or "" in partners:
        raise InputError("expected at least one pair, and no empty word")
    pattern = regex.compile(r"\b\L<words>\b", regex.IGNORECASE, words=list(partners))

    def replace(match: regex.Match) -> str:
        old = match[0]
        new = partners.get(old.lower(), old)
        return new.upper() if old.isupper() and len(old) > 1 else new.capitalize() if old[0].isupper() else new.lower()

    return lambda text: pattern.sub(replace, text)


def rebalance(source: Source, pairs: WordPairs, encoding: str = "utf-8") -> Iterator[str]:
    """Each line, and after each that holds a paired word, a copy with the pairs swapped (Zhao et al., 2018)."""
    swap = replacer(way for first, second in require_pairs(pairs) for way in ((first, second), (second, first)))
    begun: list[str] = []  # a line that is longer than a piece
    for piece in read_only_text(source, encoding):
        *lines, rest = piece.split("\n")
        if lines:
            lines[0], begun = "".join([*begun, lines[0]]), []
        begun.append(rest)
        for line in lines:
            yield from dict.fromkeys([line, swap(line)])


def decision_gap(
    score: Callable[[list[str]], npt.ArrayLike], texts: Iterable[str], pairs: WordPairs, *, threshold: float = 0.5
) -> DecisionGap:
    """`score` gives a number for each text of a list, and a decision is positive above `threshold`."""
    to_first, to_second = replacer(pair[::-1] for pair in require_pairs(pairs)), replacer(pairs)
    versions = [(to_first(text), to_second(text)) for text in require_tokens(texts)]
    differing = [(first, second) for first, second in versions if first != second]
    if not differing:
        raise InputError("no text holds a word of the pairs")
    first, second = (np.asarray(score(list(side)), float) for side in zip(*differing, strict=True))
    if not first.shape == second.shape == (len(differing),) or not np.isfinite([first, second]).all():
        raise InputError("the scoring function must give one finite number for each text")
    decisions = (first > threshold).astype(int) - (second > threshold)
    return DecisionGap(*(Trial(items, len(versions)).score() for items in (first - second, decisions, abs(decisions))))
