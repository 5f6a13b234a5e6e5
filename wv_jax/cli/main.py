"""The entry point, and the one place where errors and warnings become messages."""

import sys
import warnings

import typer

import wv_jax as wv
from wv_jax.cli import bias, tokenizer
from wv_jax.cli.convert import align, convert
from wv_jax.cli.dataset import dataset
from wv_jax.cli.demo import demo
from wv_jax.cli.evaluate import evaluate
from wv_jax.cli.output import note
from wv_jax.cli.plot import plot
from wv_jax.cli.query import analogy, odd_one_out, similar
from wv_jax.cli.search import embed, index, search
from wv_jax.cli.train import train

app = typer.Typer(
    help="Learn, study and use word vectors.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo,
    train,
    similar,
    analogy,
    odd_one_out,
    evaluate,
    convert,
    align,
    plot,
    embed,
    index,
    search,
    dataset,
):
    app.command()(command)
app.add_typer(tokenizer.app, name="tokenizer")
app.add_typer(bias.app, name="bias")


def main(arguments: list[str] | None = None) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("always", wv.WvWarning)
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        try:
            app(arguments, prog_name="wv")
        except (wv.WvError, OSError, MemoryError) as error:
            note(f"error: {str(error) or 'out of memory'}")
            sys.exit(1)
