"""Analogy accuracy, and the figures that show how much of it is an artefact (Nissim et al., 2020; Linzen, 2016)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wv_jax.analysis.benchmark_files import Question
from wv_jax.analysis.lookup import caseless_rows
from wv_jax.analysis.resampling import Score, Trial
from wv_jax.text.words import fold
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.nearest import nearest_rows, unit

ANALOGY_WORDS = 30_000
BANDS = [1_000, 3_000, 10_000, 30_000, 100_000]


class AnalogyReport(NamedTuple):
    """`usual` leaves A, B and C out of the answers. `nearest_to_c` answers without looking at A and B.

    `bands` goes by the rank of a question's rarest word.
    """

    usual: Score
    inputs_allowed: Score
    nearest_to_c: Score
    relations: dict[str, Score]
    bands: dict[str, Score]


class Exam:
    """The questions that the `top` words cover, as rows."""

    def __init__(self, embeddings: Embeddings, questions: Sequence[Question], top: int | None) -> None:
        index = caseless_rows(embeddings, top)
        rows = {word: index.get(fold(word), -1) for word in {w for q in questions for w in (q.a, q.b, q.c, *q.answers)}}
        accepted = {answers: {rows[word] for word in answers} - {-1} for answers in {q.answers for q in questions}}
        inputs = np.array([(rows[q.a], rows[q.b], rows[q.c]) for q in questions], int).reshape(-1, 3)
        self.covered = (inputs >= 0).all(axis=1) & np.array([bool(accepted[q.answers]) for q in questions], bool)
        self.inputs = inputs[self.covered]
        self.answers = [accepted[questions[i].answers] for i in np.flatnonzero(self.covered).tolist()]
        self.embeddings, self.top = embeddings, top
        self.spelling = np.array([index.get(fold(word), row) for row, word in enumerate(embeddings.words[:top])])
        self.depth = 4 if len(index) == len(self.spelling) else 12  # an input may not answer in another case either

    def rank(self, terms: np.ndarray, signs: list[int], method: str = "add") -> np.ndarray:
        """For each row of terms, the best few answers."""
        distinct, places = np.unique(terms, axis=0, return_inverse=True)
        model, top = self.embeddings, self.top
        queries = unit(model.take(distinct.ravel())).reshape(*distinct.shape, model.dim)
        found, _ = nearest_rows(model.vectors[:top], model.lengths[:top], queries, signs, method, self.depth)
        return self.spelling[found][places]

    def mark(self, ranked: np.ndarray, keep_inputs: bool = False) -> np.ndarray:
        allowed = keep_inputs | (ranked[:, :, None] != self.inputs[:, None]).all(axis=2)
        guesses = np.where(allowed.any(axis=1), ranked[np.arange(len(ranked)), allowed.argmax(axis=1)], -1)
        return np.array([guess in answers for guess, answers in zip(guesses.tolist(), self.answers, strict=True)], bool)

    def solve(self, method: str) -> np.ndarray:
        return self.rank(self.inputs, [-1, 1, 1], method)


def analogy_trial(
    embeddings: Embeddings, questions: Sequence[Question], top: int | None = ANALOGY_WORDS, method: str = "add"
) -> Trial:
    exam = Exam(embeddings, questions, top)
    return Trial(exam.mark(exam.solve(method)), len(questions))


def evaluate_analogies(
    embeddings: Embeddings, questions: Sequence[Question], *, top: int | None = ANALOGY_WORDS, method: str = "add"
) -> Score:
    """The share of questions whose answer is the word nearest to b - a + c, among the `top` most frequent."""
    return analogy_trial(embeddings, questions, top, method).score()


def report_analogies(
    embeddings: Embeddings, questions: Sequence[Question], *, top: int | None = ANALOGY_WORDS, method: str = "add"
) -> AnalogyReport:
    exam = Exam(embeddings, questions, top)
    ranked = exam.solve(method)
    correct, lenient, lazy = exam.mark(ranked), exam.mark(ranked, True), exam.mark(exam.rank(exam.inputs[:, 2:], [1]))
    relation = np.array([question.relation for question in questions], object)
    relations = {
        name: Trial(correct[relation[exam.covered] == name], int((relation == name).sum())).score()
        for name in dict.fromkeys(relation)
    }
    band = np.searchsorted(BANDS, np.maximum(exam.inputs.max(axis=1), list(map(min, exam.answers))), "right")
    names = [f"ranks {low + 1:,} to {high:,}" for low, high in zip([0, *BANDS], BANDS, strict=False)] + ["rarer"]
    bands = {names[i]: Trial(correct[band == i], int((band == i).sum())).score() for i in np.unique(band)}
    usual, allowed, baseline = (Trial(marks, len(questions)).score() for marks in (correct, lenient, lazy))
    return AnalogyReport(usual, allowed, baseline, relations, bands)
