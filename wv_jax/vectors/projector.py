"""The TensorFlow projector's two files: `NAME.tsv` for the vectors and `NAME.labels.tsv` for their words."""

import re
from pathlib import Path

from wv_jax.errors import InputError
from wv_jax.text.files import PathLike, replacing
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.textual import write_rows

UNFIT = re.compile(r"[\t\n\r]|^\s*$")  # the projector skips a blank label, which would shift all the rest


def save(embeddings: Embeddings, path: PathLike) -> None:
    if (key := next(filter(UNFIT.search, embeddings.words), None)) is not None:
        raise InputError(f"the projector's format cannot hold the key {key!r}")
    with replacing(Path(path).with_suffix(".labels.tsv")) as labels, replacing(path) as vectors:
        labels.write_bytes("".join(word + "\n" for word in embeddings.words).encode())
        with vectors.open("wb") as file:
            write_rows(file, embeddings.vectors, [""] * len(embeddings), "\t")
