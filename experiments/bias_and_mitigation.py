"""Gender bias: measured, projected out and recovered; trained away on rebalanced text; and its effect on decisions."""

import numpy as np
from common import Experiment, draw_scores, panels

import wv_jax as wv

run = Experiment(__doc__)
lines, pairs = run.lines(), wv.read_word_pairs(run.file("gender-pairs"))
professions, examples = wv.read_words(run.file("professions")), wv.read_examples(run.file("sst2-train"))

plain = wv.train(lines, **run.settings, **run.passes)
debiased = wv.debias(plain, pairs, seed=run.seed)
balanced = wv.train(wv.rebalance(lines, pairs), **run.settings, **run.passes)
models = {"as trained": plain, "projected out": debiased.embeddings, "rebalanced text": balanced}

# The words that leaned most to either side at first. Can a classifier still tell which side they were on?
paired = {word.lower() for pair in pairs for word in pair}
leaning = wv.projections(plain, [word for word in plain.words[:20_000] if word not in paired], debiased.direction)
ranked, each = sorted(leaning, key=leaning.get), min(len(leaning) // 2, 500)
sides = [("second", word) for word in ranked[:each]] + [("first", word) for word in ranked[-each:]]

rows, recovered, flipped = [], {}, {}
for name, model in models.items():
    direction = wv.bias_direction(model, pairs)
    probe = wv.train_probe(model, examples[::2])
    gap = wv.decision_gap(lambda texts: probe(texts)[:, 1], [text for _, text in examples[1::2]], pairs)  # noqa: B023
    recovered[name], flipped[name] = wv.evaluate_probe(model, sides[::2], sides[1::2]), gap.flipped
    spread = float(np.std(list(wv.projections(model, professions, direction).values())))
    rows.append([name, wv.direct_bias(model, professions, direction), spread, recovered[name], gap.flipped])

header = [
    "Vectors",
    "Direct bias",
    "Spread of professions",
    "Sides recovered (chance 0.5)",
    "Sentiment decisions flipped",
]
figure, grid = panels(3, 2.4, sharey=True)
grid[0].barh(range(len(rows)), [row[1] for row in rows])
grid[0].set_title(header[1])
draw_scores(grid[1], recovered, header[3])
draw_scores(grid[2], flipped, header[4])
run.write(header, rows, figure)
