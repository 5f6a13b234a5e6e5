"""Learning a subword vocabulary: BPE (Sennrich et al., 2016) and WordPiece (Schuster and Nakajima, 2012)."""

import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from wv_jax.errors import InputError, require_choice, require_range, warn
from wv_jax.text.sources import Source
from wv_jax.text.subword import merging
from wv_jax.text.subword.ranking import MOST_SYMBOLS
from wv_jax.text.subword.spelling import BYTE_ALPHABET, BYTE_TOKENS, CONTINUES
from wv_jax.text.subword.splitting import as_buffer, character_kinds, join_texts, split_words
from wv_jax.text.subword.tokenizer import SubwordTokenizer
from wv_jax.text.subword.tokenizer_json import UNKNOWN, describe, parse
from wv_jax.text.subword.words import Words, count_words, spell_in_bytes, spell_in_characters
from wv_jax.text.vocabulary import require_tokens

Merge = tuple[str, str]

ALGORITHMS = ["bpe", "wordpiece", "byte-bpe"]
TOY = 10_000  # characters, below which WordPiece has no minimum count, as in a textbook
WORDPIECE_YIELD = 0.2  # BPE's merges for each of WordPiece's, down to the same count
MOST_SPELLED = 1 << 24  # characters in all tokens; one endless word would make that grow as the square
TRACED_PAIRS, TRACED_WORDS = 5, 20


class Candidate(NamedTuple):
    left: str
    right: str
    frequency: int
    score: Fraction


class Round(NamedTuple):
    """`pairs` is the best few, the winner first. `words` is the corpus's first distinct words after the merge."""

    number: int
    pairs: list[Candidate]
    words: list[list[str]]


class Plan(NamedTuple):
    """A run, before its first merge. The minimum count steps down through `min_counts` as the pairs run out."""

    algorithm: str
    words: Words
    reserved: list[str]
    special_tokens: list[str]
    rounds: int
    min_counts: list[int]
    ties: str
    lowercase: bool


def make_plan(
    source: Source | Mapping[str, int],
    algorithm: str,
    *,
    vocab_size: int | None = None,
    merges: int | None = None,
    min_count: int | None = None,
    ties: str = "first",
    special_tokens: Sequence[str] = (),
    lowercase: bool = False,
    encoding: str = "utf-8",
) -> Plan:
    require_choice("algorithm", algorithm, ALGORITHMS)
    require_choice("ties", ties, ["first", "id"])
    for name, value, least in [("vocab_size", vocab_size, 1), ("merges", merges, 0), ("min_count", min_count, 1)]:
        require_range(name, least if value is None else value, least, sys.maxsize)
    byte_level = algorithm == "byte-bpe"
    special = list(dict.fromkeys([*[UNKNOWN] * (algorithm == "wordpiece"), *require_tokens(special_tokens)]))
    require_unlearnable(special, byte_level)
    reserved = special + BYTE_TOKENS * (not byte_level)
    blank = describe(algorithm, reserved + BYTE_ALPHABET, [], special, lowercase)
    counts = count_words(source, parse(blank).normalizer, byte_level, encoding)
    words = spell_in_bytes(counts) if byte_level else spell_in_characters(counts)

    base = len(reserved) + len(words.alphabet)
    if vocab_size is not None and vocab_size < base:
        raise InputError(
            f"--vocab-size must be at least {base:,}: this text's alphabet, the bytes and the special tokens "
            "take that many before any merge; --merges counts merges alone"
        )
    rounds = min(sys.maxsize if merges is None else merges, sys.maxsize if vocab_size is None else vocab_size - base)
    size = int(words.lengths @ words.counts.astype(float))
    if size > (most := MOST_SYMBOLS if algorithm == "wordpiece" else 1 << 62):
        raise InputError(f"{algorithm} takes up to {most:,} characters; train on a sample of the text")
    plan = Plan(algorithm, words, reserved, special, rounds, [min_count or 1], ties, lowercase)
    if algorithm == "wordpiece" and min_count is None and size >= TOY:
        return plan._replace(min_counts=useful_min_counts(plan))
    return plan


def require_unlearnable(special: list[str], byte_level: bool) -> None:
    """A special token that could also be learned would share its id with plain text."""
    for token in special:
        spans, _ = split_words(as_buffer(join_texts([token.removeprefix(CONTINUES)])), character_kinds(byte_level))
        if len(spans) < 2 or token in BYTE_TOKENS:
            raise InputError(f"the special token {token!r} could be ordinary text; write it like [MASK] or <s>")


def useful_min_counts(plan: Plan) -> list[int]:
    """WordPiece's score takes rare pairs first, so the vocabulary would fill up before `the` became a token.

    A quick run of BPE finds the count down to which there is room for every pair. Lower ones then fill the rest.
    """
    board = set_up(plan._replace(algorithm="bpe", min_counts=[2]))
    made = merging.advance(board, int(plan.rounds * WORDPIECE_YIELD) + 1)[1]
    counts = [int(made[-1, 2]) if len(made) else 2]
    while counts[-1] > 2:
        counts.append(max(counts[-1] * 7 // 8, 2))
    return counts


def set_up(plan: Plan) -> merging.Board:
    symbols, lengths, counts, alphabet = plan.words
    settings = {"by_likelihood": plan.algorithm == "wordpiece", "by_id": plan.ties == "id"}
    return merging.set_up(symbols, lengths, counts, len(alphabet), min_count=plan.min_counts[0], **settings)


def run(plan: Plan, traced: bool) -> Iterator[tuple[Merge, str, Round | None]]:
    """Each merge with the token that it makes and, if `traced`, its round."""
    board, tokens = set_up(plan), list(plan.words.alphabet)
    prefix, done, spelled = "" if plan.algorithm == "byte-bpe" else CONTINUES, 0, 0
    for min_count in plan.min_counts:
        if done < plan.rounds and min_count != plan.min_counts[0]:
            board.tally["min_count"] = min_count
            merging.rank_afresh(board)
        while done < plan.rounds and merging.best_pair(board) >= 0:
            best = candidates(board, tokens) if traced else []
            board, made = merging.advance(board, 1 if traced else plan.rounds - done)
            for left, right, _ in made.tolist():
                tokens.append(tokens[left] + tokens[right][len(prefix) :])
                done, spelled = done + 1, spelled + len(tokens[-1])
                if spelled > MOST_SPELLED:
                    return
                report = Round(done, best, split_so_far(plan, board, tokens)) if traced else None
                yield (tokens[left], tokens[right]), tokens[-1], report


def candidates(board: merging.Board, tokens: list[str]) -> list[Candidate]:
    return [
        Candidate(tokens[board.pairs["left"][pair]], tokens[board.pairs["right"][pair]], count, Fraction(count, a * b))
        for count, a, b, _, pair in merging.leaders(board, TRACED_PAIRS).tolist()
    ]


def split_so_far(plan: Plan, board: merging.Board, tokens: list[str]) -> list[list[str]]:
    words = []
    for place in itertools.accumulate(plan.words.lengths[:TRACED_WORDS][:-1].tolist(), initial=0):
        word = []
        while place >= 0:
            word.append(tokens[board.cells["symbol"][place]])
            place = board.cells["after"][place]
        words.append(word)
    return words


def train_merges(source: Source | Mapping[str, int], algorithm: str = "bpe", **options: Any) -> list[Merge]:
    """Word counts or text in, merges out. The options are those of `train_tokenizer`.

    BPE scores a pair by its count, and WordPiece by count(pair) / (count(left) * count(right)).

    >>> counts = {"ab": 10, "ac": 9, "xy": 2}
    >>> train_merges(counts, "bpe", merges=1), train_merges(counts, "wordpiece", merges=1)
    ([('a', '##b')], [('x', '##y')])
    """
    return [merge for merge, _, _ in run(make_plan(source, algorithm, **options), False)]


def trace_merges(source: Source | Mapping[str, int], algorithm: str = "bpe", **options: Any) -> Iterator[Round]:
    """`train_merges`, one round at a time."""
    return (report for _, _, report in run(make_plan(source, algorithm, **options), True) if report)


def train_tokenizer(
    source: Source | Mapping[str, int],
    algorithm: str = "bpe",
    *,
    callback: Callable[[Round], object] | None = None,
    **options: Any,
) -> SubwordTokenizer:
    """Learn a `bpe`, `wordpiece` or `byte-bpe` tokenizer from text, or from a mapping of words to counts.

    It stops at `vocab_size` tokens, at `merges` merges, or when no pair is seen `min_count` times. The other options
    are `ties` (`first` or `id`), `special_tokens`, `lowercase` and `encoding`. `callback` is given each round.
    """
    plan = make_plan(source, algorithm, **options)
    merges, tokens = [], plan.reserved + plan.words.alphabet
    for merge, token, report in run(plan, callback is not None):
        merges.append(merge)
        tokens.append(token)
        if callback and report:
            callback(report)
    if len(merges) < plan.rounds < sys.maxsize:
        reason = "no pair is left" + f" with a count of {plan.min_counts[-1]}" * (plan.min_counts[-1] > 1)
        if sum(map(len, tokens)) > MOST_SPELLED // 2:
            reason = "the tokens grow too long"
        warn(f"stopped at {len(tokens):,} tokens, after {len(merges):,} merges: {reason}")
    return SubwordTokenizer(describe(algorithm, tokens, merges, plan.special_tokens, plan.lowercase), merges)
