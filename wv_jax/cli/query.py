"""`wv similar`, `wv analogy` and `wv odd-one-out`."""

from pathlib import Path
from typing import Annotated

import typer

import wv_jax as wv
from wv_jax.cli.output import AsJson, Count, Encoding, Limit, Method, Vectors, print_json, print_table, visible

KeepInputs = Annotated[bool, typer.Option("--keep-inputs", help="Let the query's own words be answers.")]
Among = Annotated[Path | None, typer.Option(help="A file of the words that may answer.")]


def similar(
    vectors: Vectors,
    words: Annotated[list[str], typer.Argument(help="One word, or several to add up.")],
    minus: Annotated[list[str] | None, typer.Option(help="A word to subtract; may be repeated.")] = None,
    k: Count = 10,
    method: Method = "add",
    keep_inputs: KeepInputs = False,
    among: Among = None,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Show the nearest words."""
    embeddings, candidates = wv.load(vectors, encoding=encoding, limit=limit), among and wv.read_words(among)
    neighbors = embeddings.query(words, minus or [], k, method=method, keep_inputs=keep_inputs, among=candidates)
    if as_json:
        print_json({"neighbors": neighbors})
    else:
        print_table(["word", "cosine" if method == "add" else "score"], neighbors)


def analogy(
    vectors: Vectors,
    a: str,
    b: str,
    c: str,
    k: Count = 10,
    method: Method = "add",
    keep_inputs: KeepInputs = False,
    among: Among = None,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?"""
    similar(vectors, [b, c], [a], k, method, keep_inputs, among, limit, encoding, as_json)


def odd_one_out(
    vectors: Vectors, words: list[str], limit: Limit = None, encoding: Encoding = "utf-8", as_json: AsJson = False
) -> None:
    """Show the word that fits the others least."""
    word = wv.load(vectors, encoding=encoding, limit=limit).odd_one_out(words)
    if as_json:
        print_json({"word": word})
    else:
        print(visible(str(word)))
