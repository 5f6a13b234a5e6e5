"""The sampled batches against word2vec's definition of windows, subsampling and negative samples."""

import hypothesis
import hypothesis.strategies as st
import jax
import numpy as np
import pytest

import wv_jax as wv
from wv_jax.sampling.frequencies import build_alias_table, compute_keep_probabilities


def make_position_corpus(line_lengths):
    """Returns a corpus in which each token's id is its position."""
    return wv.Corpus.read(np.split(np.arange(sum(line_lengths)), np.cumsum(line_lengths)[:-1]), min_count=1)


def sample_stacks(objective, rng=None):
    return list(objective.batches(rng or np.random.default_rng(0)))


class FixedOffsetGenerator:
    """A random generator whose only integer draw, the offset of the blocks, is given."""

    def __init__(self, offset):
        self.rng = np.random.default_rng(offset)
        self.offset = offset

    def integers(self, _):
        return self.offset

    def __getattr__(self, name):
        return getattr(self.rng, name)


@pytest.mark.parametrize(("window", "dynamic"), [(1, True), (2, False), (5, True), (11, True), (32, False), (50, True)])
def test_pair_weights_equal_word2vec_in_expectation(window, dynamic):
    lengths = [1, 2, 7, 130, 40, 1, 3]
    objective = wv.skipgram(make_position_corpus(lengths), sample=0, window=window, dynamic_window=dynamic, negative=3)
    lines = np.repeat(np.arange(len(lengths)), lengths)
    distances = np.abs(np.arange(len(lines))[:, None] - np.arange(len(lines)))
    is_pair = (distances > 0) & (lines[:, None] == lines)
    widths = range(1, window + 1) if dynamic else [window]
    expected = np.mean([is_pair & (distances <= width) for width in widths], axis=0)

    block_size = sample_stacks(objective)[0].batches.ids.input.shape[-1]
    pairs = np.zeros_like(expected)
    negatives = np.zeros(len(lines))
    for offset in range(block_size):
        [(ids, weights)] = [stack.batches for stack in sample_stacks(objective, FixedOffsetGenerator(offset))]
        np.add.at(pairs, (ids.input[..., None], ids.output[..., None, :]), np.asarray(weights.positive) / block_size)
        np.add.at(negatives, ids.input, np.asarray(weights.negative).sum(-1) / block_size)
    np.testing.assert_allclose(pairs, expected, atol=1e-5)
    np.testing.assert_allclose(negatives, 3 * expected.sum(1), rtol=1e-5)


@pytest.mark.parametrize("make_objective", [wv.skipgram, wv.cbow])
def test_window_longer_than_any_line_costs_only_the_line(make_objective):
    corpus = make_position_corpus([25] * 40)
    [actual] = sample_stacks(make_objective(corpus, sample=0, window=500))
    [expected] = sample_stacks(make_objective(corpus, sample=0, window=24, dynamic_window=False))
    jax.tree.map(np.testing.assert_array_equal, actual, expected)


def test_cbow_windows_are_uniform_and_stop_at_line_ends():
    lengths = [1, 2, 1500, 5, 1, 300]
    lines = np.repeat(np.arange(len(lengths)), lengths)
    [stack] = sample_stacks(wv.cbow(make_position_corpus(lengths), sample=0, window=4))
    contexts = stack.batches.data
    has_context = contexts.targets.weights > 0
    centers = contexts.targets.tokens[has_context]
    before = contexts.before[has_context].astype(int)
    after = contexts.after[has_context].astype(int)
    widths = np.maximum(before, after)
    assert sorted(centers) == [i for i in range(len(lines)) if lengths[lines[i]] > 1]
    np.testing.assert_array_equal(before, np.minimum(widths, centers - np.searchsorted(lines, lines[centers])))
    line_ends = np.searchsorted(lines, lines[centers], "right") - 1
    np.testing.assert_array_equal(after, np.minimum(widths, line_ends - centers))
    np.testing.assert_allclose(np.bincount(widths)[1:] / len(widths), 0.25, atol=0.04)


def get_centers(stack):
    targets = stack.batches.data.targets
    return targets.tokens[targets.weights > 0]


@pytest.mark.parametrize("lengths", [[100_000], [3] * 9000 + [40_000, 5]])
def test_epoch_holds_every_token_once(lengths):
    execution = wv.ExecutionConfig(tokens_per_dispatch=20_000)
    stacks = sample_stacks(wv.cbow(make_position_corpus(lengths), sample=0, execution=execution))
    assert len(stacks) > 1
    assert sum(stack.share for stack in stacks) == pytest.approx(1)
    np.testing.assert_array_equal(np.sort(np.concatenate(list(map(get_centers, stacks)))), np.arange(sum(lengths)))
    assert all(stack.batches.data.targets.weights.any(axis=(1, 2)).all() for stack in stacks)  # No padding steps.


def test_subsampling_and_negative_samples_follow_the_c_tool():
    np.testing.assert_allclose(compute_keep_probabilities(np.array([900, 99, 1]), 0.009), [0.11, 0.3924, 1], rtol=1e-3)
    execution = wv.ExecutionConfig()
    [stack] = sample_stacks(wv.cbow(wv.Corpus.read([([0] * 9 + [1]) * 100] * 300), sample=0.009, execution=execution))
    np.testing.assert_allclose(np.bincount(get_centers(stack)), [270_000 * 0.11, 30_000 * 0.39], rtol=0.03)
    negatives = stack.batches.ids.output[..., execution.block_size :]
    assert negatives.mean() == pytest.approx(1 / (1 + 9**0.75), rel=0.03)


@hypothesis.given(st.lists(st.integers(0, 10**6) | st.integers(0, 3), min_size=1, max_size=40).filter(any))
def test_alias_table_has_the_given_distribution(weights):
    expected = np.array(weights) / sum(weights)
    table = build_alias_table(expected)
    thresholds = table.thresholds[: table.size].astype(float)
    actual = thresholds + np.bincount(table.aliases[: table.size], 1 - thresholds, len(expected))
    assert thresholds.min() >= -1e-6
    assert thresholds.max() <= 1 + 1e-6
    np.testing.assert_allclose(actual / table.size, expected, atol=1e-6)


@pytest.mark.parametrize(("batch_size", "negative_count"), [(256, 16), (4096, 16), (16_384, 32), (65_536, 64)])
def test_large_steps_share_more_negatives_of_the_same_total_weight(batch_size, negative_count, monkeypatch):
    monkeypatch.setattr("wv_jax.training.config.MIN_STEPS_PER_EPOCH", 1)
    execution = wv.ExecutionConfig(batch_size=batch_size, block_size=32)
    [stack] = sample_stacks(wv.skipgram(wv.Corpus.read([[0, 1] * 500] * 70), sample=0, execution=execution))
    ids, weights = jax.tree.map(lambda array: array[0], stack.batches)
    assert ids.input.size == batch_size
    assert ids.output.shape[-1] - ids.input.shape[-1] == negative_count
    assert float(weights.negative.sum()) == pytest.approx(5 * float(weights.positive.sum()), rel=1e-3)


def test_softmax_too_large_for_memory_raises(monkeypatch):
    monkeypatch.setattr("wv_jax.models.word2vec.MAX_SOFTMAX_SCORES", 2400)
    with pytest.raises(wv.InputError, match="max_vocab to 100"):
        wv.cbow(make_position_corpus([101]), sample=0, loss="softmax", execution=wv.ExecutionConfig())
