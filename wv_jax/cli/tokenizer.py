"""`wv tokenizer train` and `wv tokenizer encode`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

import wv_jax as wv
from wv_jax.cli.output import AsJson, Encoding, Texts, print_json, protect_inputs, visible

app = typer.Typer(help="Train and use subword tokenizers.", no_args_is_help=True)


@app.command()
def train(
    corpus: Texts,
    output: Annotated[Path, typer.Option("-o", "--output", help="The tokenizer.json to write.")],
    algorithm: Annotated[str, typer.Option(help="bpe, wordpiece or byte-bpe.")] = "bpe",
    vocab_size: Annotated[int | None, typer.Option(help="Stop at this many tokens, counting the alphabet.")] = None,
    merges: Annotated[int | None, typer.Option(help="Stop after this many merges.")] = None,
    min_count: Annotated[
        int | None, typer.Option(help="Merge no rarer pair.", show_default="1; by the corpus for wordpiece")
    ] = None,
    ties: Annotated[str, typer.Option(help="A tie goes to the pair met `first`, or to the smallest `id`.")] = "first",
    special: Annotated[list[str] | None, typer.Option(help="A special token; may be repeated.")] = None,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Lower-case all text first.")] = False,
    trace: Annotated[bool, typer.Option("--trace", help="Show each round.")] = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Learn a subword vocabulary from raw text."""
    if vocab_size is None and merges is None and min_count is None:
        raise wv.InputError("say when to stop, with --vocab-size or --merges")
    wv.require_writable(output)
    protect_inputs(output, corpus)
    if ".json" not in map(str.lower, output.suffixes):
        raise wv.InputError(f"cannot write {output}: it must end in .json")
    tokenizer = wv.train_tokenizer(
        corpus,
        algorithm,
        vocab_size=vocab_size,
        merges=merges,
        min_count=min_count,
        ties=ties,
        special_tokens=special or (),
        lowercase=lowercase,
        encoding=encoding,
        callback=(lambda round_: print(explain(round_), file=sys.stderr if as_json else sys.stdout)) if trace else None,
    )
    tokenizer.save(output)
    if as_json:
        print_json({"vocabulary": len(tokenizer), "merges": tokenizer.merges})
    else:
        print(f"{output}: {len(tokenizer):,} tokens, {len(tokenizer.merges):,} merges")


def explain(round_: wv.Round) -> str:
    lines = [f"round {round_.number}: merge {round_.pairs[0].left} {round_.pairs[0].right}"]
    for left, right, count, score in round_.pairs:
        ratio = f", score {score} = {float(score):.4g}" if score != count else ""
        lines.append(f"    {left + ' ' + right:<24} count {count}{ratio}")
    lines.append("    " + " | ".join(" ".join(word[:50]) + " ..." * (len(word) > 50) for word in round_.words))
    return "\n".join(map(visible, lines))


@app.command()
def encode(
    tokenizer: Annotated[Path, typer.Argument(help="A tokenizer.json.", show_default=False)],
    file: Annotated[Path, typer.Argument(help="A text file, or - for stdin.", show_default=False)],
    ids: Annotated[bool, typer.Option("--ids", help="Print ids instead of tokens.")] = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Print the tokens of each line of FILE."""
    loaded = wv.load_tokenizer(tokenizer)
    assert isinstance(loaded, wv.SubwordTokenizer)  # a path never names a word tokenizer
    lines = loaded.encode_lines(file, encoding)

    def spelled(spellings: Iterable[str], separator: str) -> Iterable[str]:
        table = list(spellings)
        return (separator.join(map(table.__getitem__, line.tolist())) for line in lines)

    numbers = map(str, range(len(loaded)))
    if not as_json:
        sys.stdout.writelines(line + "\n" for line in spelled(numbers if ids else map(visible, loaded.tokens), " "))
        return
    for opening, spellings in [('{"ids": [', numbers), ('], "tokens": [', map(json.dumps, loaded.tokens))]:
        sys.stdout.write(opening)  # written line by line, since the lists would take 40 times the file's size
        sys.stdout.writelines(f"{', ' * bool(i)}[{line}]" for i, line in enumerate(spelled(spellings, ", ")))
    print("]}")
