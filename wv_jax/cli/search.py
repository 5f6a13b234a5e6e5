"""`wv embed`, `wv index` and `wv search`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wv_jax as wv
from wv_jax.cli.output import AsJson, Encoding, note, print_json, print_table, protect_inputs

Model = Annotated[str, typer.Argument(help="A vector file, a biLM, or a Hugging Face model's name or folder.")]
Lines = Annotated[Path, typer.Argument(help="A text on each line; - is standard input.")]
Pooling = Annotated[str | None, typer.Option(help="For static vectors: mean or sif.", show_default="mean")]
Layers = Annotated[
    list[int] | None,
    typer.Option("--layer", help="A contextual model's layer; repeat to average.", show_default="the last"),
]

SHOWN_CHARACTERS = 200


def embed(
    model: Model,
    file: Lines,
    output: Annotated[Path, typer.Option("-o", "--output", help="Ends in .npy.")],
    pooling: Pooling = None,
    layers: Layers = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Write a vector for each line of FILE."""
    import numpy as np

    if output.suffix.lower() != ".npy":
        raise wv.InputError(f"cannot write {output}: it must end in .npy")
    wv.require_writable(output)
    protect_inputs(output, [file, Path(model)])
    if not (lines := wv.read_lines(file, encoding)):
        raise wv.InputError(f"{file} is empty")
    vectors = wv.load_encoder(model, pooling=pooling, layers=layers).encode(lines)
    if lost := [row + 1 for row in np.flatnonzero(~vectors.any(axis=1)).tolist() if lines[row].strip()]:
        note(f"warning: the model knows no word of line {lost[0]}, which gets zeros ({len(lost):,} such in all)")
    with wv.replacing(output) as draft, draft.open("wb") as stream:
        np.save(stream, vectors, allow_pickle=False)
    if as_json:
        print_json({"rows": len(vectors), "dim": vectors.shape[1]})
    else:
        print(f"{output}: {len(vectors):,} vectors of {vectors.shape[1]}")


def index(
    model: Model,
    file: Lines,
    output: Annotated[Path, typer.Option("-o", "--output", help="The index file.")],
    add: Annotated[bool, typer.Option("--add", help="Add to the index, under its own settings.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Stay exact beyond 100,000 passages.")] = False,
    pooling: Pooling = None,
    layers: Layers = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Make the lines of FILE searchable by meaning."""
    wv.require_writable(output)
    protect_inputs(output, [file, Path(model)])
    wv.Index.require_replaceable(output)
    lines, options = wv.read_lines(file, encoding), {"pooling": pooling, "layers": layers}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if add and output.exists():
        built = wv.Index.open(output, model)
        if exact > built.exact or (given and wv.load_encoder(model, **given).fingerprint != built.encoder.fingerprint):
            raise wv.InputError(f"{output} was made with other settings; with --add, leave them out")
        built = built.add(lines, source=str(file))
    else:
        if add:
            note(f"{output} does not exist yet, so this starts it")
        built = wv.Index.build(model, lines, source=str(file), exact=exact, **given)
    built.save(output)
    if as_json:
        print_json({"passages": len(built), "exact": not built.cells})
    else:
        print(f"{output}: {len(built):,} passages, for {'approximate' if built.cells else 'exact'} search")


def search(
    index: Annotated[Path, typer.Argument(help="A file from `wv index`.")],
    query: str,
    k: Annotated[int, typer.Option("-k", min=1, help="How many passages to show.")] = 10,
    exact: Annotated[bool, typer.Option("--exact", help="Compare with every passage.")] = False,
    model: Annotated[str | None, typer.Option(help="Where the index's model is now, if it has moved.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the passages nearest in meaning to QUERY."""
    opened = wv.Index.open(index, model)
    hits = opened.search(query, k, exact=exact)
    if as_json:
        return print_json({"hits": [hit._asdict() for hit in hits]})
    several = len(set(opened.passages.sources)) > 1
    places = (f"{hit.source}:" * several + str(hit.line) for hit in hits)
    texts = (hit.text[:SHOWN_CHARACTERS] + "…" * (len(hit.text) > SHOWN_CHARACTERS) for hit in hits)
    print_table(["line", "score", "text"], zip(places, (hit.score for hit in hits), texts, strict=True))
