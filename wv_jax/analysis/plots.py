"""Pictures of words, of a bias direction and of losses. Each function gives a matplotlib `Figure`."""

import functools
import itertools
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wv_jax.errors import InputError, import_extra, require_range, warn
from wv_jax.text.files import PathLike, replacing
from wv_jax.text.vocabulary import require_tokens
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.nearest import unit

Figure = Any

ENDINGS = [".png", ".svg", ".pdf"]
MOST_LABELS, LONGEST_LABEL, USUAL_LABELS = 300, 40, 60
LABEL_POINTS = 9


def new_axes(width: float, height: float) -> Any:
    axes = import_extra("matplotlib.figure", "plot").Figure((width, height), dpi=130, layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def text_style(labels: Sequence[str]) -> dict[str, Any]:
    """Users' words stay text, dollar signs included, in whichever installed fonts have their characters."""
    require_range("the number of words in a picture", len(labels), 1, MOST_LABELS)
    fonts = import_extra("matplotlib.font_manager", "plot")
    lacking = {ord(c) for c in "".join(map(shorten, labels))}
    families: list[str] = []
    for font in sorted(fonts.fontManager.ttflist, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        if (
            lacking
            and "Last Resort" not in font.name
            and (has := lacking & fonts.get_font(font.fname).get_charmap().keys())
        ):
            lacking, families = lacking - has, [*families, font.name]
    if lacking:
        warn(f"no installed font has {''.join(map(chr, sorted(lacking)[:10]))}; install one, or save as .svg")
    return {"parse_math": False, "fontfamily": families or ["DejaVu Sans"], "fontsize": LABEL_POINTS}


def shorten(label: str) -> str:
    label = "".join(c if c.isprintable() else repr(c)[1:-1] for c in label)
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def quietly(function: Any) -> Any:
    """`text_style` has already said, once, which characters no font has."""

    @functools.wraps(function)
    def wrapped(*arguments: Any, **options: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
            return function(*arguments, **options)

    return wrapped


@quietly
def plot_words(embeddings: Embeddings, words: Sequence[str] = (), *, neighbors: int = 0) -> Figure:
    """The words, or the most frequent, on the first two principal components; each with its `neighbors` if asked."""
    require_range("neighbors", neighbors, 0)
    chosen = list(require_tokens(words)) or embeddings.words[:USUAL_LABELS]
    groups = {word: number if neighbors else 0 for number, word in enumerate(chosen)}
    for number, near in enumerate(embeddings.nearest_batch(chosen, neighbors) if neighbors else []):
        groups = {word: number for word, _ in near} | groups
    style, vectors = text_style(list(groups)), unit(embeddings.lookup(groups))
    left, singular, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points, shares = np.pad(left * singular, [(0, 0), (0, 2)])[:, :2], singular**2 / max(singular @ singular, 1e-30)
    side = 5 + 0.4 * len(groups) ** 0.5
    axes, colors = new_axes(1.25 * side, side), [f"C{number % 10}" for number in groups.values()]
    axes.scatter(*points.T, s=14, c=colors)
    for name, share in zip("xy", [*shares, 0], strict=False):
        axes.set(**{f"{name}label": f"{share:.0%} of the variance", f"{name}ticks": [], f"{name}margin": 0.12})
    labels = [
        axes.annotate(shorten(word), point, (0, 0), textcoords="offset pixels", ha="center", va="center", **style)
        for word, point in zip(groups, points, strict=True)
    ]
    for label, word, color in zip(labels, groups, colors, strict=True):
        label.set(
            color=color if neighbors else "black", fontweight="bold" if neighbors and word in chosen else "normal"
        )
    spread_labels(axes, labels, points)
    return axes.figure


def spread_labels(axes: Any, labels: list[Any], points: np.ndarray) -> None:
    """Give each label the nearest free place around its point, and a thin line if that is far."""
    axes.figure.draw_without_rendering()
    axes.figure.set_layout_engine("none")
    axes.autoscale(False)
    spots = axes.transData.transform(points)
    centres, halves = list(spots), [np.full(2, 3.0)] * len(spots)
    ways = np.array(sorted(itertools.product([1, -1, 0], repeat=2), key=np.count_nonzero)[1:])
    for label, spot, point in zip(labels, spots, points, strict=True):
        half = label.get_window_extent().size / 2 + 1
        gaps = np.repeat(4 + 9 * np.arange(25), len(ways))
        places = spot + np.tile(ways, (25, 1)) * (half + gaps[:, None])
        clashes = (np.abs(places[:, None] - centres) < half + halves).all(axis=2).sum(axis=1)
        outside = ((places - half < axes.bbox.min) | (places + half > axes.bbox.max)).any(axis=1)
        best = np.argmin(clashes + 100 * outside)
        label.set(position=places[best] - spot, in_layout=False)
        centres, halves = [*centres, places[best]], [*halves, half]
        if gaps[best] > 4:
            end = axes.transData.inverted().transform(places[best] - half * ways[best % len(ways)])
            axes.plot(*np.column_stack([point, end]), color="0.7", linewidth=0.5, zorder=0)


def plot_projections(cosines: Mapping[str, float], ends: Sequence[str] = ("", "")) -> Figure:
    """Words along a direction, from `projections`. `ends` is one of the pairs that made it."""
    words = sorted(cosines, key=cosines.__getitem__)
    style, values = text_style(words), np.array([cosines[word] for word in words])
    axes = new_axes(7, 1 + 0.19 * len(words))
    axes.barh(range(len(words)), values, color=np.where(values > 0, "C1", "C0"))
    axes.set_yticks(range(len(words)), list(map(shorten, words)), **style)
    axes.set(ylim=(-0.7, len(words) - 0.3), xlim=np.array([-1.05, 1.05]) * max(np.abs(values).max(), 1e-6))
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_xlabel(f"← {shorten(ends[1])}      cosine      {shorten(ends[0])} →", **text_style(ends))
    return axes.figure


def plot_losses(curves: Mapping[str, Sequence[float]]) -> Figure:
    """A line for each run's loss by epoch."""
    if not all(map(len, curves.values())):
        raise InputError("only a .wv file of a model that was fitted in epochs holds losses")
    axes, style = new_axes(6, 4), text_style(list(curves))
    lines = [axes.plot(range(1, len(losses) + 1), losses, marker=".")[0] for losses in curves.values()]
    axes.set(xlabel="epoch", ylabel="mean loss per example")
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    for text in axes.legend(lines, list(map(shorten, curves)), frameon=False).get_texts():
        text.set(**style)
    return axes.figure


@quietly
def save_figure(figure: Figure, path: PathLike) -> None:
    if Path(path).suffix.lower() not in ENDINGS:
        raise InputError(f"cannot write {path}: the ending picks the format, one of {', '.join(ENDINGS)}")
    with replacing(path) as draft, import_extra("matplotlib", "plot").rc_context({"svg.fonttype": "none"}):
        figure.savefig(draft)
