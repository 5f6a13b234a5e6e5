import json
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pytest
import tokenizers
from hypothesis import given, strategies as st

import wv_jax as wv

NINE = "huggingface hugging face hug hugger learning learner learners learn"


def naive_rounds(counts, algorithm, ties, min_count=1):
    """Recount everything in every round. Yields all pairs, best first, and the words after the merge."""
    words = [[word[0], *("##" + letter for letter in word[1:])] for word in counts]
    letters = sorted(set("".join(counts)))
    ids = {symbol: number for number, symbol in enumerate(letters + ["##" + letter for letter in letters])}
    while True:
        symbols, pairs = Counter(), Counter()
        for word, count in zip(words, counts.values(), strict=True):
            for symbol in word:
                symbols[symbol] += count
            for pair in pairwise(word):
                pairs[pair] += count
        order = list(pairs) if ties == "first" else sorted(pairs, key=lambda pair: (ids[pair[0]], ids[pair[1]]))
        scored = [
            (a, b, pairs[a, b], Fraction(pairs[a, b], symbols[a] * symbols[b] if algorithm == "wordpiece" else 1))
            for a, b in order
            if pairs[a, b] >= min_count
        ]
        if not scored:
            return
        scored.sort(key=lambda row: -row[3])
        left, right = scored[0][:2]
        ids[left + right[2:]] = len(ids)
        for word in words:
            for place in range(len(word)):
                if word[place : place + 2] == [left, right]:
                    word[place : place + 2] = [left + right[2:]]
        yield scored, [list(word) for word in words]


def test_the_worked_example():
    tokenizer = wv.train_tokenizer([NINE], "bpe", merges=6)
    assert [" ".join(merge) for merge in tokenizer.merges] == [
        "h ##u", "hu ##g", "l ##e", "le ##a", "lea ##r", "lear ##n",
    ]  # fmt: skip
    assert tokenizer.tokenize("hugger learners") == ["hug", "##g", "##e", "##r", "learn", "##e", "##r", "##s"]
    assert [round_.pairs[0].frequency for round_ in wv.trace_merges([NINE], merges=6)] == [4] * 6
    [first] = wv.trace_merges([NINE], "wordpiece", merges=1)
    assert first.pairs[0] == ("h", "##u", 4, Fraction(1, 4))


word_counts = st.dictionaries(
    st.text("abcé", min_size=1, max_size=12), st.integers(1, 4) | st.integers(2**29, 2**29 + 3), min_size=1, max_size=12
)


@pytest.mark.parametrize("ties", ["first", "id"])
@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
@given(counts=word_counts, min_count=st.integers(1, 3))
def test_the_trainer_and_its_trace_equal_a_recount(algorithm, ties, counts, min_count):
    expected = list(naive_rounds(counts, algorithm, ties, min_count))
    options = {"ties": ties, "min_count": min_count}
    assert wv.train_merges(counts, algorithm, **options) == [pairs[0][:2] for pairs, _ in expected]
    traced = [(round_.pairs, round_.words) for round_ in wv.trace_merges(counts, algorithm, **options)]
    assert traced == [(pairs[:5], words) for pairs, words in expected]


def test_scores_that_floats_cannot_tell_apart():
    n = 2**34
    counts = {"cd": n, "c": 2, "ab": n, "a": 1, "xb": 1}  # 1 / (n + 2) against n / (n + 1)**2
    assert wv.train_merges(counts, "wordpiece", min_count=2, merges=1) == [("c", "##d")]
    counts = dict(reversed(counts.items()))
    assert wv.train_merges(counts, "wordpiece", min_count=2, merges=1) == [("c", "##d")]


def test_ties_by_id_ignore_the_order_of_the_corpus():
    words = NINE.split()
    orders = [random.Random(seed).sample(words, len(words)) for seed in range(4)]
    assert len({tuple(wv.train_merges(order, ties="id")) for order in orders}) == 1
    assert len({tuple(wv.train_merges(order, ties="first")) for order in orders}) > 1


def peer_merges(path, vocab_size):
    peer = tokenizers.Tokenizer(tokenizers.models.BPE())
    peer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    peer.train([str(path)], tokenizers.trainers.BpeTrainer(vocab_size=vocab_size, initial_alphabet=alphabet))
    return wv.load_tokenizer(json.loads(peer.to_str()))


def test_byte_level_merges_equal_those_of_tokenizers(tmp_path):
    path = tmp_path / "code.txt"
    path.write_text(Path(random.__file__).read_text("utf-8") + "naïve 東京 aaaaaaa  \n", "utf-8", newline="\n")
    ours, theirs = wv.train_tokenizer(path, "byte-bpe", vocab_size=2000, ties="id"), peer_merges(path, 2000)
    assert (ours.merges, ours.tokens) == (theirs.merges, theirs.tokens)


@pytest.mark.parametrize("language", ["de", "th", "zh"])
def test_the_same_on_real_text(data, language, tmp_path):
    path = tmp_path / "text.txt"
    path.write_text((data / f"multilingual/{language}.txt").read_text("utf-8-sig"), "utf-8")
    assert tuple(wv.train_merges(path, "byte-bpe", vocab_size=5000, ties="id")) == peer_merges(path, 5000).merges


def test_wordpieces_default_minimum_count_gives_a_useful_vocabulary(data):
    path = data / "multilingual/en.txt"
    bpe, default, textbook = (
        wv.train_tokenizer(path, algorithm, vocab_size=2000, **options)
        for algorithm, options in [("bpe", {}), ("wordpiece", {}), ("wordpiece", {"min_count": 1})]
    )
    assert len(default) == 2000
    assert default.tokenize("the") == ["the"]
    bpe, default, textbook = (len(tokenizer.encode_lines(path).ids) for tokenizer in (bpe, default, textbook))
    assert default < 1.15 * bpe < textbook


def test_running_out_of_pairs_is_reported():
    with pytest.warns(wv.WvWarning, match="stopped at 257 tokens.*no pair is left"):
        assert len(wv.train_tokenizer(["ab"], "byte-bpe", vocab_size=1000)) == 257


def test_overlapping_pairs_merge_from_the_left():
    assert wv.train_tokenizer(["aaa"], "byte-bpe", merges=1).tokenize("aaa") == ["aa", "a"]


@pytest.mark.filterwarnings("ignore:stopped at")
@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "byte-bpe"])
@pytest.mark.parametrize("letters", ["a", "acgt"])
def test_one_endless_word(algorithm, letters):
    word = "".join(random.Random(0).choices(letters, k=200_000))
    tokenizer = wv.train_tokenizer([word], algorithm, vocab_size=30_000)
    ids = tokenizer.encode(word)
    assert tokenizer.decode(ids) == word
    assert len(ids) < 40_000


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([" \n"], {"merges": 1}, "holds no words"),
        ([["a", "b"]], {"merges": 1}, "takes text"),
        ([NINE], {"vocab_size": 100}, "at least 280"),
        ([NINE], {"merges": -1}, "merges must be"),
        ([NINE], {"special_tokens": ["mask"]}, "could be ordinary text"),
        ({"ab": 0}, {}, "count of 'ab'"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(wv.InputError, match=message):
        wv.train_tokenizer(source, **options)
