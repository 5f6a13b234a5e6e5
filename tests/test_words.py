import itertools
import unicodedata

import pytest
from hypothesis import given, strategies as st

import wv_jax as wv


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello, World!", "hello world"),
        ("Don’t 'quote' rock'n'roll dogs'", "don't quote rock'n'roll dogs"),
        ("3.14 1,000 end.Start a,b 5.", "3.14 1,000 end start a b 5"),
        ("snake_case well-known a/b _x_", "snake_case well known a b x"),
        (unicodedata.normalize("NFD", "Café Việt"), "café việt"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("می\u200cخواهم، بروم", "می\u200cخواهم بروم"),
        ("東京タワーはJR線。", "東 京 タ ワ ー は jr 線"),
        ("한국어 ПРИВЕТ «мир»", "한국어 привет мир"),
        ("co\u00adoperate\u00a0now \ufeffhere", "cooperate now here"),
        ("fun😀 👩‍🔬 $5", "fun 😀 👩‍🔬 5"),
    ],
)
def test_words(text, words):
    assert wv.WordTokenizer().tokenize(text) == words.split()


@pytest.mark.parametrize("tokenizer", [wv.WordTokenizer(), wv.WhitespaceTokenizer()])
@given(text=st.text("aB1_'’.,-( \t\n\x1c\x00\u00a0\u0301\ufeffΣ東é") | st.text())
def test_many_lines_at_once_equal_one_at_a_time(tokenizer, text):
    distinct, codes, ends = tokenizer.tokenize_lines(text)
    edges = [0, *ends, len(codes)]
    lines = [[distinct[code] for code in codes[start:end]] for start, end in itertools.pairwise(edges)]
    assert lines == [tokenizer.tokenize(line) for line in text.split("\n")]
