"""`wv convert` and `wv align`: vector files in, a vector file out."""

from pathlib import Path
from typing import Annotated

import typer

import wv_jax as wv
from wv_jax.cli.output import AsJson, Count, Encoding, Limit, Vectors, print_json, print_table, protect_inputs


def convert(
    vectors: Vectors,
    output: Annotated[Path, typer.Argument(help="Ends in .wv, .bin, .txt, .vec, or .tsv for the projector.")],
    header: Annotated[bool, typer.Option(help="Text without a header is GloVe's format.")] = True,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Write vectors in another format."""
    wv.require_savable(output)
    for written in (output, output.with_suffix(".labels.tsv")):
        protect_inputs(written, [vectors])
    embeddings = wv.load(vectors, encoding=encoding, limit=limit)
    embeddings.save(output, header=header)
    if as_json:
        print_json({"vocabulary": len(embeddings), "dim": embeddings.dim})
    else:
        print(f"{output}: {len(embeddings):,} vectors of {embeddings.dim}")


def align(
    source: Vectors,
    target: Vectors,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Where to write SOURCE, rotated.")] = None,
    top: Annotated[int, typer.Option(help="Use this many shared words; rare ones move by chance.")] = 10_000,
    k: Count = 10,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Rotate SOURCE onto TARGET, and show the words that moved most."""
    if output:
        wv.require_savable(output)
        protect_inputs(output, [source, target])
    aligned, _, moved = wv.align(wv.load(source, encoding=encoding), wv.load(target, encoding=encoding), top=top)
    if output:
        aligned.save(output)
    if as_json:
        print_json({"moved": moved[:k]})
    else:
        print_table(["word", "cosine"], moved[:k])
