"""What analogy scores overstate: how much rests on barring the inputs, and how much needs no offset at all."""

from common import Experiment, draw_scores, panels

import wv_jax as wv

run = Experiment(__doc__, words=20_000_000, vectors=None)
model = wv.load(run.options.vectors) if run.options.vectors else wv.train(run.lines(), **run.settings, **run.passes)
questions = wv.read_questions(run.file("google-analogies"))
groups = {"all": questions} | {q.relation: [] for q in questions}
for question in questions:
    groups[question.relation].append(question)
reports = {name: wv.report_analogies(model, some) for name, some in groups.items()}

header, (figure, grid) = ["Usual score", "Inputs may answer", "Nearest to C"], panels(3, 4.5, sharex=True, sharey=True)
for column, axes in enumerate(grid):
    draw_scores(axes, {name: report[column] for name, report in reports.items()}, header[column])
rows = [[name, report.usual.used, *report[:3]] for name, report in reports.items()]
rows += [[f"rarest word in {band}", score.used, score, None, None] for band, score in reports["all"].bands.items()]
run.write(["Questions", "Covered", *header], rows, figure)
