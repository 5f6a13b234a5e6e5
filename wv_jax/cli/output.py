"""How every command talks: results on standard output, all else on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import wv_jax as wv

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a table.")]
Encoding = Annotated[str, typer.Option(help="The input's text encoding.")]
Count = Annotated[int, typer.Option("-k", min=1, help="How many words to show.")]
Limit = Annotated[int | None, typer.Option(help="Read only the first so many rows.", show_default="all")]
Method = Annotated[str, typer.Option(help="Combine words by add (3CosAdd) or mul (3CosMul).")]
Texts = Annotated[list[Path], typer.Argument(help="Text files (also .gz, .bz2, .xz), folders, or - for stdin.")]
Vectors = Annotated[Path, typer.Argument(help="A vector file.", show_default=False)]


def print_json(result: dict[str, Any]) -> None:
    defined = json.loads(json.dumps(result), parse_constant=lambda _: None)  # NaN becomes null
    print(json.dumps(defined))


def visible(text: str) -> str:
    """Users' text, with control characters spelled out so that a terminal does not obey them."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)


def spell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else visible(str(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    rows = list(rows)
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(header))]
    lines = [list(map(spell, row)) for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True))
        print("  ".join(cells).rstrip())


def note(message: str) -> None:
    print(visible(message), file=sys.stderr)


def protect_inputs(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that would replace an input, or a file in an input folder that is read as one."""
    for path in inputs if output.exists() else ():
        if path.exists() and (output.samefile(path) or path.resolve() in output.resolve().parents):
            raise wv.InputError(f"{output} is one of the inputs; choose another output")


def require_outside(output: Path, corpus: Iterable[Path]) -> None:
    if any(path.resolve() in [output.resolve(), *output.resolve().parents] for path in corpus):
        raise wv.InputError(f"{output} lies inside the corpus, and would be read as a part of it")


def get_progress_callback() -> Callable[[wv.Progress], None] | None:
    """Returns a callback that logs each epoch, or None on a terminal, where the library draws a bar."""

    def log_epoch(progress: wv.Progress) -> None:
        if progress.epoch_ended:
            note(str(progress))

    return None if sys.stderr.isatty() else log_epoch
