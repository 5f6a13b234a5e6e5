"""Any model that a user can name, as an encoder."""

import dataclasses
import os
import re
from collections.abc import Sequence

import wv_jax as wv
from wv_jax.errors import InputError, require_choice
from wv_jax.text.files import PathLike, format_suffix
from wv_jax.vectors.encoder import Encoder
from wv_jax.vectors.formats import ENDINGS, load

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def is_hub_name(model: PathLike) -> bool:
    """What is plainly a path is not sent to the hub, even if it is mistyped."""
    if not isinstance(model, str) or not HUB_NAME.fullmatch(model):
        return False
    return not os.path.exists(model) and format_suffix(model) not in ENDINGS


def load_encoder(model: PathLike, *, pooling: str | None = None, layers: Sequence[int] | None = None) -> Encoder:
    """A vector file, a trained biLM, or a BERT model's folder or name on the Hugging Face hub.

    `pooling` is `mean` or `sif`, for static vectors. `layers` are averaged, in a contextual model.
    """
    encoder: Encoder = wv.load_bert(model) if os.path.isdir(model) or is_hub_name(model) else load(model)
    if hasattr(encoder, "layers"):
        if pooling is not None:
            raise InputError(f"pooling is for static vectors, and {model} is a contextual model")
        return encoder if layers is None else dataclasses.replace(encoder, layers=layers)  # type: ignore[type-var]
    if layers is not None:
        raise InputError(f"layers are for a contextual model, and {model} holds static vectors")
    require_choice("pooling", pooling or "mean", ["mean", "sif"])
    return wv.Sif(encoder) if pooling == "sif" else encoder  # type: ignore[arg-type]
