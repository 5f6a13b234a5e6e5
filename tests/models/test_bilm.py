import dataclasses

import jax
import numpy as np
import pytest
from scipy.special import expit, logsumexp

import wv_jax as wv
from wv_jax.nn.input_encoders import average_ngrams
from wv_jax.nn.lstm import Lstm

SENSES = [["muddy", "grassy", "steep", "shore"], ["central", "savings", "rich", "lender"]]
DOINGS = [["floods", "erodes", "slopes"], ["lends", "pays", "invests"]]


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    lines = [
        f"the {rng.choice(SENSES[i][:3])} {rng.choice(['bank', SENSES[i][3]])} often {rng.choice(DOINGS[i])}"
        for i in rng.integers(2, size=4000)
    ]
    return wv.train(lines, "bilm", dim=16, epochs=4)


def naive_lstm(lstm, inputs):
    hidden = cell = np.zeros(len(lstm.recurrent))
    for x in inputs:
        input_gate, forget_gate, candidate, output_gate = np.split(
            x @ lstm.inputs + hidden @ lstm.recurrent + lstm.bias, 4
        )
        cell = expit(forget_gate) * cell + expit(input_gate) * np.tanh(candidate)
        yield (hidden := expit(output_gate) * np.tanh(cell))


def naive_layers(stacks, inputs):
    scaled, sides = inputs / np.sqrt(np.mean(inputs**2, 1, keepdims=True) + 1e-6), []
    for (lower, upper), way in zip(stacks, (1, -1), strict=True):
        first = np.array(list(naive_lstm(lower, scaled[::way])))
        sides.append([first[::way], (first + list(naive_lstm(upper, first)))[::way]])
    return [np.hstack(pair) for pair in zip(*sides, strict=True)]


def test_states_equal_a_naive_loop_over_each_text(model):
    stacks = [
        [Lstm(*(model.tables[f"{way}/{layer}/{part}"] for part in Lstm._fields)) for layer in range(2)]
        for way in ("forward", "backward")
    ]
    texts, model = ["The steep bank floods.", "a savings bankk", "lender"], dataclasses.replace(model, layers=[1, 2])
    for text, words, vector in zip(texts, model.encode_words(texts), model.encode(texts), strict=True):
        expected = np.mean(naive_layers(stacks, wv.Embeddings.encode_words(model, [text])[0].vectors[:, :8]), axis=0)
        np.testing.assert_allclose(words.vectors, expected, atol=1e-5)
        np.testing.assert_allclose(vector, expected.mean(axis=0), atol=1e-5)


def test_the_loss_predicts_each_neighbour_from_one_side(template):
    objective, rng = wv.bilm(wv.Corpus.read(template), dim=8), np.random.default_rng(0)
    params = jax.tree.map(lambda t: 0.3 * rng.standard_normal(t.shape, np.float32), objective.init(rng))
    ids, bags = jax.tree.map(lambda array: array[0], next(objective.batches(rng)).batches)
    rows, expected = wv.gather(params, ids), []
    inputs, outputs = np.asarray(average_ngrams(rows.tables.input, bags)[0]), np.asarray(rows.tables.output)
    noise = outputs[:, 32:].reshape(-1, 4)
    for block, lines in enumerate(np.asarray(bags.targets.lines)):
        for line in set(lines) - {0}:
            top, words = (
                naive_layers(params.stacks, inputs[block, lines == line])[-1],
                outputs[block, :32][lines == line],
            )
            for state, word in [*zip(top[:-1, :4], words[1:], strict=True), *zip(top[1:, 4:], words[:-1], strict=True)]:
                expected.append(logsumexp([word @ state, *noise @ state]) - word @ state)
    assert objective.examples(bags) == len(expected)
    assert objective.loss(rows, bags) == pytest.approx(sum(expected), rel=1e-5)


def test_bank_groups_by_sense_and_its_static_vector_cannot(model):
    texts = [
        f"the {kind} bank often {doing}"
        for s, d in zip(SENSES, DOINGS, strict=True)
        for kind, doing in zip(s, d, strict=False)
    ]
    vectors = np.array([words["bank"] for words in model.encode_words(texts)])
    cosines = np.corrcoef(vectors)
    assert min(cosines[:3, :3].min(), cosines[3:, 3:].min()) > cosines[:3, 3:].max() + 0.1
    static = [words["bank"] for words in dataclasses.replace(model, layers=[0]).encode_words(texts)]
    np.testing.assert_allclose(static, [model["bank"]] * 6, atol=1e-6)


def test_it_is_saved_whole_and_knows_any_word(model, command, tmp_path):
    model.save(path := tmp_path / "model.wv")
    texts = ["the lenders pay " * 200, "", "東京 grassy"]
    wv.write_lines(tmp_path / "texts.txt", texts)
    command.json("embed", path, tmp_path / "texts.txt", "-o", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), model.encode(texts))
    assert [len(words.vectors) for words in wv.load(path).encode_words(texts)] == [600, 0, 3]
    assert command.json("similar", path, "lenderr", "-k", 1)["neighbors"][0][0] == "lender"
    assert "only a .wv file" in command.error(
        "train", tmp_path / "texts.txt", "-o", tmp_path / "v.bin", "--model", "bilm"
    )


def test_it_trains_on_subwords_and_replicas(template, clamp_device_count):
    tokenizer = wv.train_tokenizer(template, "byte-bpe", merges=30)
    model = wv.train(template, "bilm", dim=8, depth=1, tokenizer=tokenizer, devices=clamp_device_count(2))
    assert model.metadata["losses"][1] < model.metadata["losses"][0]
    [words] = model.encode_words(["the horses slept"])
    assert (words.words, words.vectors.any(axis=1).tolist()) == (["the", "horses", "slept"], [True] * 3)
