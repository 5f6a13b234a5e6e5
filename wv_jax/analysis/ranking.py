"""How well a model finds the documents that people judged relevant, beside keyword search."""

import numpy as np
from scipy.sparse import csr_array

from wv_jax.analysis.resampling import Score, Trial
from wv_jax.analysis.text_files import Collection
from wv_jax.text.words import WordTokenizer
from wv_jax.vectors.documents import count_texts, vocabulary_of
from wv_jax.vectors.encoder import Encoder
from wv_jax.vectors.nearest import nearest_units, top_k, unit

HITS = 10
SATURATION, LENGTH_EFFECT = 1.2, 0.75  # BM25's k1 and b


def rank_by_keywords(documents: list[str], queries: list[str]) -> np.ndarray:
    """Okapi BM25 over words, without stemming."""
    vocabulary = vocabulary_of(documents, WordTokenizer())
    counts, asked = (count_texts(texts, WordTokenizer(), vocabulary) for texts in (documents, queries))
    having, sizes = np.bincount(counts.indices, minlength=len(vocabulary)), counts.sum(axis=1)
    rarity = np.log1p((len(documents) - having + 0.5) / (having + 0.5))
    halfway = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * sizes / sizes.mean()).repeat(np.diff(counts.indptr))
    weights = rarity[counts.indices] * counts.data / (counts.data + halfway)
    by_word = csr_array((weights, counts.indices, counts.indptr), counts.shape).T.tocsr()
    return np.array([top_k((asked[[i]] @ by_word).toarray(), HITS)[0] for i in range(len(queries))])


def ndcg(ranked: list[int], gains: dict[int, float]) -> float:
    """NaN for a query with no relevant document."""

    def discounted(values: list[float]) -> float:
        return sum(gain / np.log2(place) for place, gain in enumerate(values[:HITS], 2))

    ideal = discounted(sorted(gains.values(), reverse=True))
    return discounted([gains.get(document, 0) for document in ranked]) / ideal if ideal else np.nan


def retrieval_trial(encoder: Encoder | None, collection: Collection) -> Trial:
    documents, queries, gains = collection
    if encoder is None:
        return Trial(
            np.array(list(map(ndcg, rank_by_keywords(documents, queries).tolist(), gains, strict=True))), len(queries)
        )
    asked = unit(encoder.encode(queries))
    ranked, _ = nearest_units(unit(encoder.encode(documents)), asked, HITS)
    return Trial(
        np.where(asked.any(axis=1), list(map(ndcg, ranked.tolist(), gains, strict=True)), np.nan), len(queries)
    )


def evaluate_retrieval(encoder: Encoder | None, collection: Collection) -> Score:
    """The mean nDCG@10 of exact search by cosine. `None` gives the keyword baseline."""
    return retrieval_trial(encoder, collection).score()
