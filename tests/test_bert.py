import json
import shutil

import numpy as np
import pytest
from hypothesis import given, strategies as st
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

import wv_jax as wv
from wv_jax.encoders.packing import pack

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["The dogs ate the rice.", "", "she drove the van to town", "Café, emu!", "the [SEP] cat"]


def naive_states(folder, ids):
    """One text, one head at a time, straight from the file."""
    file = {name: array.astype(float) for name, array in load_file(folder / "model.safetensors").items()}

    def dense(name, x):
        return x @ file[f"{name}.weight"].T + file[f"{name}.bias"]

    def norm(name, x):
        return (x - x.mean(1)[:, None]) / x.std(1)[:, None] * file[f"{name}.weight"] + file[f"{name}.bias"]

    word, position, kind = (file[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    states = [norm("embeddings.LayerNorm", word[ids] + position[: len(ids)] + kind[0])]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        heads = [np.hsplit(dense(f"{layer}.attention.self.{n}", states[-1]), 2) for n in ("query", "key", "value")]
        mixed = np.hstack([softmax(q @ k.T / 2, axis=1) @ v for q, k, v in zip(*heads, strict=True)])
        x = norm(f"{layer}.attention.output.LayerNorm", states[-1] + dense(f"{layer}.attention.output.dense", mixed))
        up = dense(f"{layer}.intermediate.dense", x)
        down = dense(f"{layer}.output.dense", up * (1 + erf(up / 2**0.5)) / 2)
        states.append(norm(f"{layer}.output.LayerNorm", x + down))
    return np.array(states)


@pytest.fixture
def variant(tiny_bert, tmp_path):
    """The tiny model with some of its JSON files changed."""

    def make(**files):
        folder = shutil.copytree(tiny_bert, tmp_path / "variant", dirs_exist_ok=True)
        (folder / "pool").mkdir(exist_ok=True)
        files["config"] = json.loads((tiny_bert / "config.json").read_text()) | files.get("config", {})
        for name, content in files.items():
            (folder / f"{name.replace('__', '/')}.json").write_text(json.dumps(content))
        return folder

    return make


def modules(*kinds):
    return [{"type": f"sentence_transformers.models.{kind}", "path": "pool" * (kind == "Pooling")} for kind in kinds]


@pytest.mark.parametrize(("layers", "weights"), [([-1], [0, 0, 1]), ([0, 1], [1, 1, 0]), ({1: 3, 2: 1}, [0, 3, 1])])
def test_packed_texts_get_the_states_that_each_would_alone(tiny_bert, layers, weights):
    bert = wv.load_bert(tiny_bert, layers=layers)
    ids = [bert.tokenizer.encode(text, add_special=True) for text in TEXTS]
    expected = [np.average(naive_states(tiny_bert, some), 0, weights).mean(axis=0) for some in ids]
    np.testing.assert_allclose(bert.encode(TEXTS * 9), expected * 9, atol=1e-5)


def test_subwords_pool_back_to_words(tiny_bert):
    bert = wv.load_bert(tiny_bert)
    assert bert.tokenizer.tokenize(TEXTS[0]) == ["the", "dog", "##s", "ate", "the", "rice", "."]
    states = naive_states(tiny_bert, bert.tokenizer.encode(TEXTS[0], add_special=True))[-1]
    words, empty = bert.encode_words(TEXTS[:2])
    assert (words.words, empty.vectors.shape) == (["The", "dogs", "ate", "the", "rice"], (0, 8))
    np.testing.assert_allclose(words.vectors, [states[1], states[2:4].mean(0), *states[4:7]], atol=1e-5)
    np.testing.assert_allclose(words.at(4, 12), words.vectors[1:3].mean(0), atol=1e-6)


def test_a_long_text_is_read_whole_in_windows(tiny_bert):
    bert, parts = wv.load_bert(tiny_bert), ["the cat ate the rice for dinner", "she drove the van to the barn"]
    np.testing.assert_allclose(bert.encode([" ".join(parts)])[0], bert.encode(parts).mean(axis=0), atol=1e-5)
    [whole], alone = bert.encode_words([" ".join(parts)]), bert.encode_words(parts)
    np.testing.assert_allclose(whole.vectors, np.vstack([words.vectors for words in alone]), atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode": "max"}, lambda states: states.max(axis=0)),
    ],
)
def test_the_models_own_settings_apply(variant, settings, pool):
    files = {"pool__config": settings, "sentence_bert_config": {"max_seq_length": 9}}
    folder = variant(
        modules=modules("Transformer", "Pooling", "Normalize"), tokenizer_config={"do_lower_case": False}, **files
    )
    bert = wv.load_bert(folder)
    assert (bert.length, bert.tokenizer.tokenize("The the")) == (9, ["[UNK]", "the"])
    expected = pool(naive_states(folder, bert.tokenizer.encode(TEXTS[2], add_special=True))[-1])
    np.testing.assert_allclose(bert.encode(TEXTS[2:3])[0], expected / np.linalg.norm(expected), atol=1e-5)


def test_older_names_and_half_precision_load(tiny_bert, variant):
    folder = variant()
    tensors = load_file(folder / "model.safetensors")
    older = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensors[name].astype(
            "f2"
        )
        for name in tensors
    }
    save_file(older, folder / "model.safetensors")
    np.testing.assert_allclose(wv.load_bert(folder).encode(TEXTS), wv.load_bert(tiny_bert).encode(TEXTS), atol=0.02)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config": {"model_type": "mpnet"}}, "mpnet"),
        ({"config": {"position_embedding_type": "relative_key"}}, "relative_key"),
        ({"config": {"num_hidden_layers": 3}}, "layer.2"),
        ({"modules": modules("Transformer", "Pooling", "Dense")}, "Dense"),
        ({"modules": modules("Transformer", "Pooling"), "pool__config": {"pooling_mode": "lasttoken"}}, "lasttoken"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(variant, files, cause):
    with pytest.raises(wv.InputError, match=cause):
        wv.load_bert(variant(**files))


def test_without_a_network_the_message_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(wv.InputError, match="--local-dir FOLDER"):
        wv.load_encoder(MINILM)
    with pytest.raises(wv.InputError, match=r"cannot read vectros\.wv"):
        wv.load_encoder("vectros.wv")


@given(st.lists(st.integers(0, 512), max_size=60))
def test_packing_places_each_sequence_once(lengths):
    rows = list(pack(lengths))
    assert sorted(number for _, row in rows for number in row) == [i for i, length in enumerate(lengths) if length]
    assert all(sum(lengths[number] for number in row) <= width for width, row in rows)
    assert [width for width, _ in rows] == sorted((width for width, _ in rows), reverse=True)


def test_minilm_has_its_published_score(data, hub_file):
    hub_file(MINILM, "model.safetensors")
    pairs = wv.read_sentence_pairs(data / "eval/sentences/stsb-en-test.csv")
    assert wv.evaluate_sentences(wv.load_encoder(MINILM), pairs).score == pytest.approx(0.8203, abs=5e-4)


@pytest.mark.parametrize("name", [MINILM, "google-bert/bert-base-uncased"])
def test_the_same_numbers_as_pytorch(name, hub_file):
    peer = pytest.importorskip("sentence_transformers", reason="the reference comes with the bench extra")
    hub_file(name, "model.safetensors")
    theirs, ours, texts = peer.SentenceTransformer(name, device="cpu"), wv.load_bert(name), TEXTS[:4]
    np.testing.assert_allclose(ours.encode(texts), theirs.encode(texts), atol=1e-5)
    inputs = theirs.tokenizer(texts, padding=True, return_tensors="pt")
    expected = theirs[0].auto_model.eval()(**inputs, output_hidden_states=True).hidden_states
    ids, mask = inputs["input_ids"].numpy(), inputs["attention_mask"].numpy()
    for own, reference in zip(wv.bert_states(ours.params, ids, mask, ours.shape), expected, strict=True):
        np.testing.assert_allclose(np.asarray(own)[mask > 0], reference.detach().numpy()[mask > 0], atol=1e-4, rtol=0)
