"""`wv plot`."""

from pathlib import Path
from typing import Annotated

import typer

import wv_jax as wv
from wv_jax.cli.bias import note_missing
from wv_jax.cli.output import AsJson, Encoding, Limit, Vectors, print_json, protect_inputs


def plot(
    vectors: Vectors,
    output: Annotated[Path, typer.Option("-o", "--output", help="Ends in .png, .svg or .pdf.")],
    words: Annotated[list[str] | None, typer.Argument(show_default="the most frequent")] = None,
    neighbors: Annotated[int, typer.Option(help="Add this many nearest words of each.")] = 0,
    pairs: Annotated[Path | None, typer.Option(help="Draw the words along the direction of these pairs.")] = None,
    losses: Annotated[bool, typer.Option("--losses", help="Draw the training loss by epoch instead.")] = False,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Draw words in two dimensions or along a bias direction, or draw the loss curve."""
    if losses + bool(pairs) + bool(neighbors) > 1 or (pairs and not words):
        raise wv.InputError("choose one of --neighbors, --pairs (with some words) and --losses")
    protect_inputs(output, [vectors])
    embeddings = wv.load(vectors, encoding=encoding, limit=limit)
    if losses:
        figure = wv.plot_losses({vectors.name: embeddings.metadata.get("losses", [])})
    elif pairs and words:
        ends = wv.read_word_pairs(pairs)
        cosines = wv.projections(embeddings, words, wv.bias_direction(embeddings, ends))
        note_missing([word for word in words if word not in cosines])
        figure = wv.plot_projections(cosines, ends[0])
    else:
        figure = wv.plot_words(embeddings, words or (), neighbors=neighbors)
    wv.save_figure(figure, output)
    if as_json:
        print_json({"file": str(output)})
