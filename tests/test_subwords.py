import gzip
import itertools
import json
import string
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from hypothesis import given, strategies as st

import wv_jax as wv
from wv_jax.text.subword.tokenizer_json import GPT2_PATTERN

ALGORITHMS = ["bpe", "wordpiece", "byte-bpe"]
SEEN = string.printable + "éÉßΣς東京ไทย😀’—\u0301\u00a0\u3000\u200b"
TEXT = Path(json.decoder.__file__).read_text("utf-8") + " ".join(SEEN) + " ## a##b ###"
seen_text = st.lists(st.sampled_from([*SEEN, "'s", "'ll", "  ", "##", "return", " the", "self"]), max_size=30).map(
    "".join
)


@pytest.fixture(scope="module")
def trained():
    return {name: wv.train_tokenizer([TEXT], name, merges=300, special_tokens=["[CLS]"]) for name in ALGORITHMS}


def peer_of(description):
    return tokenizers.Tokenizer.from_str(json.dumps(description))


@pytest.fixture(scope="module")
def peers(trained):
    return {name: peer_of(tokenizer.to_json()) for name, tokenizer in trained.items()}


@given(text=st.text() | st.text(st.characters(codec=None)) | seen_text)
def test_byte_level_decoding_gives_any_string_back(trained, text):
    assert trained["byte-bpe"].decode(trained["byte-bpe"].encode(text)) == text


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
@given(text=st.text(), words=st.lists(st.text(st.characters(categories=["Ll", "Lo", "Nd"]), min_size=1)))
def test_no_character_is_unknown_or_dropped(trained, algorithm, text, words):
    tokenizer = trained[algorithm]
    assert "[UNK]" not in tokenizer.tokenize(text)
    assert "".join(tokenizer.decode(tokenizer.encode(text)).split()) == "".join(nfc(text).split())
    assert tokenizer.detokenize(tokenizer.tokenize(" ".join(words))) == nfc(" ".join(words))


def nfc(text):
    return unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(text=seen_text)
def test_tokenizers_reads_our_file_to_the_same_ids(trained, peers, algorithm, text):
    if algorithm == "byte-bpe" or nfc(text) == text:
        expected = peers[algorithm].encode(text)
        assert trained[algorithm].encode(text) == expected.ids
        assert trained[algorithm].offsets(text) == expected.offsets


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(texts=st.lists(seen_text | st.text(), max_size=20))
def test_a_batch_equals_its_texts(trained, algorithm, texts):
    tokenizer, texts = trained[algorithm], [*texts, "plain " * 50 + "e\u0301" + " plain" * 10]
    assert [ids.tolist() for ids in tokenizer.encode_batch(texts)] == list(map(tokenizer.encode, texts))


def test_long_words_that_start_alike_stay_apart(trained):
    texts = [f"internationalization{a}{b}{c}" for a, b, c in itertools.product(string.ascii_lowercase, repeat=3)]
    assert list(map(trained["bpe"].decode, trained["bpe"].encode_batch(texts * 2))) == texts * 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_special_tokens_spelling_stays_text_unless_allowed(trained, peers, algorithm):
    tokenizer, text = trained[algorithm], "a [CLS] ##b"
    assert tokenizer.index["[CLS]"] not in tokenizer.encode(text)
    assert tokenizer.decode(tokenizer.encode(text)).replace(" ", "") == "a[CLS]##b"
    assert tokenizer.encode(text, allow_special=True) == peers[algorithm].encode(text).ids
    assert tokenizer.offsets(text, allow_special=True) == peers[algorithm].encode(text).offsets


def test_offsets_point_into_the_text_as_given(trained):
    text = "e\u0301 ☃"
    assert trained["bpe"].tokenize(text) == ["é", "<0x20>", "<0xE2>", "<0x98>", "<0x83>"]
    assert trained["bpe"].offsets(text) == [(0, 2), *[(3, 4)] * 4]


@pytest.fixture(scope="module", params=[True, False], ids=["uncased", "cased"])
def bert(request):
    peer = tokenizers.BertWordPieceTokenizer(lowercase=request.param)
    peer.train_from_iterator([TEXT], vocab_size=600, limit_alphabet=90, show_progress=False)
    peer.post_processor = tokenizers.processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[(token, peer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    )
    return wv.load_tokenizer(json.loads(peer.to_str())), peer


@given(text=seen_text | st.text(st.characters(max_codepoint=0x52F)) | st.just("a" * 101))
def test_a_bert_vocabulary_keeps_its_rules(bert, text):
    ours, peer = bert
    assert ours.encode(text, add_special=True) == peer.encode(text).ids
    assert ours.offsets(text) == peer.encode(text, add_special_tokens=False).offsets


@pytest.mark.parametrize(
    "name",
    [f"google-bert/bert-base-{kind}" for kind in ("uncased", "cased", "multilingual-cased")]
    + ["openai-community/gpt2"],
)
def test_published_tokenizers(data, hub_file, name):
    path = hub_file(name, "tokenizer.json")
    lines = [line for file in sorted(data.glob("multilingual/*")) for line in file.read_text("utf-8").split("\n")]
    with gzip.open(data / "corpora/wiki-40m-raw.txt.gz", "rt", encoding="utf-8") as raw:
        lines += itertools.islice(raw, 3000)
    expected = tokenizers.Tokenizer.from_file(path).encode_batch_fast(lines, add_special_tokens=False)
    assert [ids.tolist() for ids in wv.load_tokenizer(path).encode_batch(lines)] == [each.ids for each in expected]


@pytest.mark.parametrize(
    ("section", "change", "name"),
    [
        ("normalizer", {"type": "Precompiled"}, "Precompiled"),
        ("pre_tokenizer", {"type": "Metaspace"}, "Metaspace"),
        ("pre_tokenizer", {"add_prefix_space": True}, "add_prefix_space"),
        ("post_processor", {"type": "RobertaProcessing"}, "RobertaProcessing"),
        ("decoder", {"type": "CTC"}, "CTC"),
        ("model", {"type": "Unigram"}, "Unigram"),
        ("model", {"dropout": 0.1}, "dropout"),
        ("model", {"merges": [["no", "such"]]}, "not a whole"),
        ("truncation", {"max_length": 128}, "truncation"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(trained, section, change, name):
    description = trained["byte-bpe"].to_json()
    description[section] = (description[section] or {}) | change
    with pytest.raises(wv.InputError, match=name):
        wv.load_tokenizer(description)


def test_version_2_of_the_file_gives_the_same_ids(trained, bert):
    old = trained["byte-bpe"].to_json()
    split = {"type": "Split", "pattern": {"Regex": {"pattern": GPT2_PATTERN, "syntax": "fancy_regex"}}}
    new = old | {"version": "2.0", "piece_normalizer": None, "model": old["model"] | {"byte_level": True}}
    assert wv.load_tokenizer(new | {"pre_tokenizer": split}).encode(TEXT) == trained["byte-bpe"].encode(TEXT)
    for change in [{"pattern": {"String": " "}}, {"behavior": "Removed"}, {"invert": True}]:
        with pytest.raises(wv.InputError, match="Split"):
            wv.load_tokenizer(new | {"pre_tokenizer": split | change})

    ours, peer = bert
    first, last = ({"ids": [peer.token_to_id(token)], "type_id": 0} for token in ("[CLS]", "[SEP]"))
    frame = {"type": "TemplateProcessing", "single": [first, {"seq": "A", "type_id": 0}, last]}
    framed = wv.load_tokenizer(ours.to_json() | {"post_processor": frame})
    assert framed.encode("the self", add_special=True) == peer.encode("the self").ids


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_commands(command, template_file, assert_groups, algorithm, tmp_path):
    file, text, vectors = tmp_path / "t.json", tmp_path / "text.txt", tmp_path / "v.wv"
    arguments = ["tokenizer", "train", template_file, "-o", file, "--algorithm", algorithm]
    assert len(command.json(*arguments, "--merges", 5, "--trace")["merges"]) == 5
    assert command(*arguments, "--merges", 2, "--trace")[1].startswith("round 1: merge ")
    command.json(*arguments, "--vocab-size", 1000)
    text.write_bytes(b"\xef\xbb\xbfthe cat\r\n\r\nthe dogs")
    expected = tokenizers.Tokenizer.from_file(str(file)).encode_batch(["the cat", "", "the dogs"])
    assert command.json("tokenizer", "encode", file, text) == {
        "ids": [line.ids for line in expected],
        "tokens": [line.tokens for line in expected],
    }

    command.json("train", template_file, "-o", vectors, "--tokenizer", file, "--sample", 0, "--window", 2)
    file.unlink()  # the vectors carry their tokenizer
    space = "Ġ" * (algorithm == "byte-bpe")
    neighbors = command.json("similar", vectors, "dog", "-k", 3)["neighbors"]
    assert {word for word, _ in neighbors} == {space + word for word in ("cat", "horse", "cow")}
    loaded = wv.load(vectors)
    assert loaded.cosine("dogs", "dog") > 0.9
    with pytest.warns(wv.WvWarning, match="no part"):
        assert np.isfinite(loaded["☃"]).all()
