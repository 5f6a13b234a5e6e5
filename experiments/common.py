"""What the experiments share: their options, their data, and where their table and figure go."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

import wv_jax as wv

# Where a data folder keeps what `wv.datasets` would download.
LAYOUT = {
    "text8": "corpora/wiki-17m.txt.gz",
    "wordsim353": "eval/similarity/EN-WS-353-ALL.txt",
    "simlex999": "eval/similarity/EN-SIMLEX-999.txt",
    "google-analogies": "eval/analogy/questions-words.txt",
    "wic-dev": "eval/context/wic/dev.data.txt",
    "wic-train": "eval/context/wic/train.data.txt",
    "sst2-train": "eval/classify/stsa.binary.train",
    "gender-pairs": "eval/bias/definitional_pairs.json",
    "professions": "eval/bias/professions.json",
}
LINE = 1000  # words; text8 is one line, and LSA needs documents


class Experiment(argparse.ArgumentParser):
    def __init__(self, description: str, words: int = 5_000_000, **extra: object) -> None:
        super().__init__(description=description)
        self.add_argument("--data", type=Path, help="a data folder (default: download what is needed)")
        self.add_argument("--corpus", type=Path, help="a text file (default: the data folder's, or text8)")
        self.add_argument("--words", type=int, default=words, help="use only so much of the corpus")
        self.add_argument("--out", type=Path, default=Path("results"))
        self.add_argument("--seed", type=int, default=0)
        self.add_argument("--quick", action="store_true", help="a trial run of seconds, whose figures mean little")
        for name, default in extra.items():
            self.add_argument(f"--{name}", default=default)
        self.options = self.parse_args()
        self.quick, self.seed = self.options.quick, self.options.seed
        self.settings = {"seed": self.seed} | ({"dim": 16} if self.quick else {})
        self.passes = {"epochs": 1} if self.quick else {}

    def file(self, name: str) -> Path:
        return self.options.data / LAYOUT[name] if self.options.data else wv.datasets.fetch(name)

    def lines(self) -> list[str]:
        lines, left = [], 100_000 if self.quick else self.options.words
        for line in wv.read_lines(self.options.corpus or self.file("text8")):
            words = line.split(maxsplit=left)[:left]
            lines += [" ".join(words[start : start + LINE]) for start in range(0, len(words), LINE)]
            if not (left := left - len(words)):
                break
        return lines

    def write(self, header: Sequence[str], rows: Sequence[Sequence[object]], figure: Figure) -> None:
        table = "\n".join(f"| {' | '.join(map(spell, row))} |" for row in [header, ["---"] * len(header), *rows])
        print(table)
        self.options.out.mkdir(parents=True, exist_ok=True)
        stem = self.options.out / Path(self.prog).stem
        wv.write_lines(stem.with_suffix(".md"), [table])
        wv.save_figure(figure, stem.with_suffix(".png"))


def spell(cell: object) -> str:
    if isinstance(cell, wv.Score):
        return "-" if cell.score is None else f"{cell.score:.3f} ({cell.low:.3f} to {cell.high:.3f})"
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:.3f}" if isinstance(cell, float) else "-" if cell is None else str(cell)


def panels(columns: int, height: float = 3.6, **shared: bool) -> tuple[Figure, list]:
    figure = Figure((4 * columns + 0.6, height), dpi=130, layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False, **shared)[0])


def draw_scores(axes, scores: dict[str, wv.Score], title: str) -> None:
    """A point and its interval on each row."""
    for row, (score, low, high, _, _) in enumerate(scores.values()):
        if score is not None:
            axes.plot([low, high], [row, row], "C0", score, row, "C0o")
    axes.set(title=title, yticks=range(len(scores)), yticklabels=list(scores), ylim=(len(scores) - 0.5, -0.5))
    axes.grid(axis="x", color="0.9")
