"""`wv bias`."""

from pathlib import Path
from typing import Annotated

import typer

import wv_jax as wv
from wv_jax.cli.output import (
    AsJson,
    Count,
    Encoding,
    Texts,
    Vectors,
    note,
    print_json,
    print_table,
    protect_inputs,
    require_outside,
)

app = typer.Typer(help="Measure bias, and mitigate it.", no_args_is_help=True)

Pairs = Annotated[Path, typer.Option(help='Pairs of group words, such as [["she", "he"], ["woman", "man"]].')]
Method = Annotated[str, typer.Option(help="The direction is the pairs' first component (pca) or their mean.")]
Output = Annotated[Path, typer.Option("-o", "--output", help="The file to write.")]


def note_missing(words: list[str]) -> None:
    if words:
        note(f"not in the vectors: {', '.join(words[:30])}" + f" and {len(words) - 30:,} more" * (len(words) > 30))


@app.command()
def weat(
    vectors: Vectors,
    sets: Annotated[Path, typer.Argument(help="A JSON object with the word lists X, Y, A and B.")],
    permutations: Annotated[int, typer.Option(help="Splits to sample where there are too many to try.")] = 100_000,
    seed: int = 0,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Test whether X is nearer to A, and Y to B."""
    x, y, a, b = wv.read_weat_sets(sets)
    result = wv.weat(wv.load(vectors, encoding=encoding), x, y, a, b, permutations=permutations, seed=seed)
    if as_json:
        print_json(result._asdict())
        return
    p_value = f"{result.p_value:.3g} ({'exact' if result.exact else 'sampled'})"
    print_table(
        ["statistic", "effect size", "one-sided p", "missing"],
        [[*result[:2], p_value, ", ".join(result.missing) or None]],
    )


@app.command()
def direction(
    vectors: Vectors,
    pairs: Pairs,
    words: Annotated[Path, typer.Option(help="Words that ought to be neutral, such as professions.")],
    method: Method = "pca",
    k: Count = 10,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Show the direct bias of some words, and those that lean most to either side."""
    embeddings, neutral = wv.load(vectors, encoding=encoding), wv.read_words(words)
    axis = wv.bias_direction(embeddings, wv.read_word_pairs(pairs), method=method)
    bias, cosines = wv.direct_bias(embeddings, neutral, axis), wv.projections(embeddings, neutral, axis)
    missing = axis.missing + [word for word in neutral if word not in cosines]
    if as_json:
        print_json({"direct_bias": bias, "explained": axis.explained, "projections": cosines, "missing": missing})
        return
    ranked = sorted(cosines.items(), key=lambda item: -item[1])
    print(
        f"direct bias {bias:.4f} over {len(cosines):,} words; the direction explains {axis.explained:.1%} of the pairs"
    )
    print_table(["word", "cosine"], ranked[:k] + ranked[k:][-k:])
    note_missing(missing)


@app.command()
def debias(
    vectors: Vectors,
    output: Output,
    pairs: Pairs,
    equalize: Annotated[Path | None, typer.Option(help="More pairs to place evenly about the neutral words.")] = None,
    keep: Annotated[Path | None, typer.Option(help="Words that rightly belong to a group, to be left alone.")] = None,
    method: Method = "pca",
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Project a direction out, and show how much of the bias can still be recovered."""
    wv.require_savable(output)
    protect_inputs(output, [path for path in (vectors, pairs, equalize, keep) if path])
    debiased, axis, before, after, missing = wv.debias(
        wv.load(vectors, encoding=encoding),
        wv.read_word_pairs(pairs),
        equalize=wv.read_word_pairs(equalize) if equalize else (),
        keep=wv.read_words(keep) if keep else (),
        method=method,
    )
    debiased.save(output)
    if as_json:
        print_json(
            {"explained": axis.explained, "before": before._asdict(), "after": after._asdict(), "missing": missing}
        )
        return
    print("How well the words that leaned most can be told apart (0.5 is chance):")
    print_table(["recovered by", "before", "after"], zip(wv.Recovery._fields, before, after, strict=True))
    note_missing(missing)


@app.command()
def rebalance(
    corpus: Texts, output: Output, pairs: Pairs, encoding: Encoding = "utf-8", as_json: AsJson = False
) -> None:
    """Write the corpus with a swapped copy of each line that holds a paired word."""
    protect_inputs(output, [*corpus, pairs])
    require_outside(output, corpus)
    lines = wv.write_lines(output, wv.rebalance(corpus, wv.read_word_pairs(pairs), encoding))
    if as_json:
        print_json({"lines": lines})
    else:
        print(f"{output}: {lines:,} lines")
