"""One word, two senses: "bank" under a static table, a biLM trained here, and BERT. Then WiC for all three."""

import numpy as np
from common import Experiment, panels

import wv_jax as wv

# Model-written and model-labelled.
RIVER = [
    "she sat by the river bank",
    "the village lies on the left bank of the stream",
    "they pulled the canoe up onto the muddy bank",
    "reeds grow along the bank of the canal",
    "the army camped on the far bank and waited for the flood to fall",
    "he fished from the grassy bank all afternoon",
    "the water rose over the bank and covered the fields",
    "a path follows the north bank to the bridge",
]
MONEY = [
    "the bank approved the loan",
    "she opened a savings account at the bank",
    "the central bank raised interest rates",
    "he worked as a manager of a bank in the city",
    "the bank collapsed and its customers lost their deposits",
    "they borrowed money from the bank to buy a house",
    "the firm was bought by an investment bank last year",
    "thieves robbed the bank and fled with the cash",
]

run = Experiment(__doc__, words=20_000_000, bert="google-bert/bert-base-uncased", static=None, bilm=None)
given = {"skipgram": run.options.static, "bilm": run.options.bilm}
corpus = None if all(given.values()) else wv.Corpus.read(run.lines())
encoders = {
    name: wv.load(path) if path else wv.train(corpus, name, **run.settings, **run.passes)
    for name, path in given.items()
}
encoders["BERT"] = wv.load_bert(run.options.bert)
dev, train = (wv.read_senses(run.file(name))[: 40 if run.quick else None] for name in ("wic-dev", "wic-train"))
senses = np.repeat([0, 1], [len(RIVER), len(MONEY)])
same, others = np.equal.outer(senses, senses), ~np.eye(len(senses), dtype=bool)

rows, (figure, grid) = [], panels(3, 4)
for axes, (name, encoder) in zip(grid, encoders.items(), strict=True):
    vectors = np.array([words["bank"] for words in encoder.encode_words(RIVER + MONEY)], float)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    cosines = (vectors @ vectors.T).round(5)
    within, between = ((cosines * mask).sum(axis=1) / mask.sum(axis=1) for mask in (same & others, ~same))
    right = f"{(within > between + 1e-9).sum()} of {len(senses)}"
    rows.append([name, within.mean(), between.mean(), right, wv.evaluate_senses(encoder, dev, train=train)])
    image = axes.imshow(cosines, vmin=0, vmax=1, cmap="Blues")
    axes.set(
        title=name, **{f"{a}ticks": [3.5, 11.5] for a in "xy"}, **{f"{a}ticklabels": ["river", "money"] for a in "xy"}
    )
figure.colorbar(image, label='cosine between uses of "bank"')
run.write(["Model", "Cosine within a sense", "Between senses", "Nearer to its own sense", "WiC"], rows, figure)
