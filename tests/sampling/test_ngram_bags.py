import jax
import numpy as np
import pytest

import wv_jax as wv
from wv_jax.nn.input_encoders import average_ngrams
from wv_jax.sampling.ngram_bags import build_bag_index, build_group_table, expand_batch

WORDS = ["a", "where", "internationalization", "éléphant", "wherever"]
TOKEN_IDS = np.array([[2, 1, 2, 0], [3, 3, 4, 2]], np.int32)


@pytest.fixture(scope="module")
def index():
    return build_bag_index(wv.Vocabulary(WORDS, [5, 4, 3, 2, 1]), wv.Ngrams())


def compute_row_weights(index, capacity, key):
    """Returns each token's weight for each row of the table, by averaging one-hot rows."""
    batch = wv.Batch(wv.Params(TOKEN_IDS, None), None)
    ids, bags = expand_batch(key, batch, jax.device_put(build_group_table(index)), capacity)
    return average_ngrams(jax.nn.one_hot(ids.input, index.row_count), bags)[0]


def get_expected_weights(index):
    weights = np.zeros((len(WORDS), index.row_count))
    for word_id, word in enumerate(WORDS):
        own_row = index.rows[index.sizes[:word_id].sum()]
        ngram_rows = index.bucket_rows[np.searchsorted(index.buckets, wv.Ngrams().hash([word])[0])]
        np.add.at(weights[word_id], [own_row, *ngram_rows], 1 / (1 + len(ngram_rows)))
    return weights[TOKEN_IDS]


def test_token_is_the_mean_of_its_word_and_ngram_rows(index):
    actual = compute_row_weights(index, 64, jax.random.key(0))
    np.testing.assert_allclose(actual, get_expected_weights(index), atol=1e-6)


def test_overflowing_batch_keeps_every_token_and_samples_its_rows_evenly(index):
    keys = jax.random.split(jax.random.key(0), 4000)
    actual = jax.vmap(lambda key: compute_row_weights(index, 16, key))(keys)
    np.testing.assert_allclose(actual.sum(axis=-1), 1, atol=1e-5)
    np.testing.assert_allclose(actual.mean(axis=0), get_expected_weights(index), rtol=0.2, atol=1e-6)
