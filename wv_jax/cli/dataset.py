"""`wv dataset`."""

from typing import Annotated

import typer

import wv_jax as wv
from wv_jax.cli.output import AsJson, print_json, print_table


def dataset(
    name: Annotated[str | None, typer.Argument(help="Leave out for a list.")] = None, as_json: AsJson = False
) -> None:
    """Download a corpus or a benchmark, once, and print its path."""
    known = wv.datasets.DATASETS
    if as_json:
        print_json({"path": str(wv.datasets.fetch(name))} if name else {"datasets": list(known)})
    elif name:
        print(wv.datasets.fetch(name))
    else:
        print_table(["name", "made by"], [[name, each.credit] for name, each in known.items()])
