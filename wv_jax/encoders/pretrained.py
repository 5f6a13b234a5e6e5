"""Reading a BERT model as transformers and sentence-transformers save it."""

import os
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open

from wv_jax.encoders.bert import POOLINGS, Bert
from wv_jax.encoders.hub import ModelFiles
from wv_jax.encoders.packing import Layers
from wv_jax.errors import InputError
from wv_jax.nn.transformer import ACTIVATIONS, Affine, BertParams, BertShape, Layer
from wv_jax.text.files import PathLike, read_lines
from wv_jax.text.registry import from_json
from wv_jax.text.subword.tokenizer_json import describe_bert

LAYER_PARTS = [
    *(f"attention.self.{part}" for part in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
]
USUAL_SETTINGS = {"model_type": "bert", "position_embedding_type": "absolute", "is_decoder": False}


def load_bert(name: PathLike, *, layers: Layers = (-1,)) -> Bert:
    """By its name on the Hugging Face hub, or from a folder. Its own pooling, normalisation and length apply."""
    files = ModelFiles(os.fspath(name))
    try:
        config = files.json("config.json", required=True)
        for setting, usual in USUAL_SETTINGS.items():
            require_among(files, setting, config.get(setting, usual), [usual])
        shape = BertShape(config["num_attention_heads"], config.get("layer_norm_eps", 1e-12), config["hidden_act"])
        require_among(files, "hidden_act", shape.activation, list(ACTIVATIONS))
        pooling, unit_length, sentences = read_modules(files)
        spelling = files.json("tokenizer_config.json")
        tokenizer = read_tokenizer(files, spelling, sentences.get("do_lower_case", False))
        params = read_params(files, config["num_hidden_layers"])
        length = sentences.get("max_seq_length") or spelling.get("model_max_length") or len(params.positions)
        if len(tokenizer) > len(params.tokens):
            raise InputError(f"{name} has {len(tokenizer):,} tokens, and vectors for only {len(params.tokens):,}")
        if params.tokens.shape[1] % shape.heads:
            raise InputError(f"{name} cannot share {params.tokens.shape[1]} dimensions among {shape.heads} heads")
        length = int(min(length, len(params.positions)))
    except (AttributeError, LookupError, TypeError, SafetensorError) as error:
        raise InputError(f"{name} is not a whole BERT model: {error!r}") from error
    return Bert(params, shape, tokenizer, length, pooling, unit_length, layers)


def require_among(files: ModelFiles, what: str, value: object, known: list[Any]) -> None:
    if value not in known:
        only = ", ".join(map(str, known))
        raise InputError(f"{files.name} has the {what} {value}, which is not implemented; what is: {only}")


def read_modules(files: ModelFiles) -> tuple[str, bool, dict[str, Any]]:
    """sentence-transformers' pooling, whether it scales to unit length, and its other settings."""
    modules = [(module["type"].rpartition(".")[2], module["path"]) for module in files.json("modules.json")]
    if not modules:
        return "mean", False, {}
    chain = " + ".join(kind for kind, _ in modules)
    require_among(files, "modules", chain, ["Transformer + Pooling", "Transformer + Pooling + Normalize"])
    for setting in ("default_prompt_name", "truncate_dim"):
        require_among(files, setting, files.json("config_sentence_transformers.json").get(setting), [None])
    settings = files.json(f"{modules[1][1]}/config.json", required=True)
    switched_on = [name.removeprefix("pooling_mode_") for name, on in settings.items() if on and "_mode_" in name]
    modes = np.ravel(settings.get("pooling_mode") or [mode.rsplit("_token")[0] for mode in switched_on])
    require_among(files, "pooling", pooling := " + ".join(modes), list(POOLINGS))
    return pooling, len(modules) == 3, files.json("sentence_bert_config.json")


def read_tokenizer(files: ModelFiles, settings: dict[str, Any], lower_first: bool) -> Any:
    description = files.json("tokenizer.json") or describe_bert(read_lines(files.require("vocab.txt")))
    normalizer = description["normalizer"] or {}
    if normalizer.get("type") == "BertNormalizer":  # tokenizer_config.json has the last word
        theirs = {"lowercase": "do_lower_case", "handle_chinese_chars": "tokenize_chinese_chars"}
        normalizer |= {ours: settings[name] for ours in normalizer if (name := theirs.get(ours, ours)) in settings}
    steps = [{"type": "Lowercase"}] * lower_first + [normalizer] * bool(normalizer)
    own = {"truncation": None, "padding": None, "normalizer": {"type": "Sequence", "normalizers": steps}}
    return from_json(description | own, files.name)


def read_params(files: ModelFiles, depth: int) -> BertParams:
    with safe_open(files.require("model.safetensors"), "numpy") as file:
        stored = file.keys()
        # Older files call a norm's weight gamma and its bias beta.
        names = {n.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): n for n in stored}

        def read(name: str) -> jax.Array:
            return jax.device_put(file.get_tensor(names[name]).astype(np.float32, copy=False))

        def affine(name: str) -> Affine:
            return Affine(read(f"{name}.weight"), read(f"{name}.bias"))

        tokens, positions, types = (
            read(f"embeddings.{n}_embeddings.weight") for n in ("word", "position", "token_type")
        )
        layers = [Layer(*(affine(f"encoder.layer.{i}.{part}") for part in LAYER_PARTS)) for i in range(depth)]
        positions = jax.device_put(np.asarray(positions) + np.asarray(types)[0])
        return BertParams(tokens, positions, affine("embeddings.LayerNorm"), layers)
