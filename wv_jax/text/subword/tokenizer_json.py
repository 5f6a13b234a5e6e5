"""tokenizer.json, the Hugging Face format: the part of it that we implement, and refusals of the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from wv_jax.errors import InputError
from wv_jax.text.subword.normalizing import Normalizer, Step, bert_step, lowercase, unicode_form
from wv_jax.text.subword.spelling import BYTE_ALPHABET, BYTE_TOKENS, CONTINUES

Json = dict[str, Any]

UNKNOWN = "[UNK]"
NO_LIMIT = 2**31 - 1
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
SECTIONS = {"version", "added_tokens", "normalizer", "pre_tokenizer", "post_processor", "decoder", "model"}


class Parts(NamedTuple):
    """`merges` is None for WordPiece. `fallback` is the tokens of the 256 bytes, or the unknown token alone."""

    tokens: list[str]
    merges: list[tuple[str, str]] | None
    special: list[str]
    fallback: list[str]
    normalizer: Normalizer
    byte_level: bool
    longest_word: int
    frame: tuple[list[int], list[int]]
    cleanup: bool


def describe(
    algorithm: str, tokens: Sequence[str], merges: Sequence[tuple[str, str]], special: Sequence[str], lower: bool
) -> Json:
    """The file for a vocabulary that we trained."""
    byte_level, vocab = algorithm == "byte-bpe", {token: number for number, token in enumerate(tokens)}
    model: Json = {"continuing_subword_prefix": None if byte_level else CONTINUES, "vocab": vocab}
    if algorithm == "wordpiece":
        model = {"type": "WordPiece", "unk_token": UNKNOWN, "max_input_chars_per_word": NO_LIMIT, **model}
    else:
        model = {"type": "BPE", "byte_fallback": not byte_level, **model, "merges": list(map(list, merges))}
    steps = [{"type": "Lowercase"}] * lower + [{"type": "NFC"}] * (not byte_level)
    joiners = [{"type": "ByteFallback"}, {"type": "WordPiece", "prefix": CONTINUES, "cleanup": True}]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": vocab[token], "content": token, **flags, "special": True} for token in special],
        "normalizer": {"type": "Sequence", "normalizers": steps} if steps else None,
        "pre_tokenizer": BYTE_LEVEL if byte_level else {"type": "BertPreTokenizer"},
        "post_processor": None,
        "decoder": BYTE_LEVEL if byte_level else {"type": "Sequence", "decoders": joiners},
        "model": model,
    }


def describe_bert(tokens: Sequence[str]) -> Json:
    """The file for a model that has only BERT's vocab.txt."""
    special = [token for token in ("[PAD]", UNKNOWN, "[CLS]", "[SEP]", "[MASK]") if token in tokens]
    description = describe("wordpiece", tokens, [], special, False)
    description["model"]["max_input_chars_per_word"] = 100
    steps = dict.fromkeys(["clean_text", "handle_chinese_chars", "lowercase"], True)
    frame = {
        name: [token, description["model"]["vocab"][token]] for name, token in [("cls", "[CLS]"), ("sep", "[SEP]")]
    }
    return description | {
        "normalizer": {"type": "BertNormalizer", "strip_accents": None, **steps},
        "post_processor": {"type": "BertProcessing", **frame},
        "decoder": {"type": "WordPiece", "prefix": CONTINUES, "cleanup": True},
    }


def refuse(component: str) -> NoReturn:
    raise InputError(f"{component} is not implemented")


def require_unset(owner: str, component: Json, *names: str) -> None:
    for name in names:
        if component.get(name):
            refuse(f"{owner}'s setting {name}")


def flatten(component: Json | None, key: str) -> list[Json]:
    if component is None:
        return []
    if component["type"] == "Sequence":
        return [part for member in component[key] for part in flatten(member, key)]
    return [component]


def parse(description: Json) -> Parts:
    require_unset("the tokenizer", description, *sorted(description.keys() - SECTIONS))
    model = description["model"]
    kind = model.get("type") or ("BPE" if "merges" in model else "WordPiece" if "unk_token" in model else "Unigram")
    if kind not in ("BPE", "WordPiece"):
        refuse(f"the model {kind}")
    require_unset(kind, model, "dropout", "end_of_word_suffix", "fuse_unk", "ignore_merges")
    byte_level = parse_splitter(flatten(description.get("pre_tokenizer"), "pretokenizers"), model)
    if (prefix := model.get("continuing_subword_prefix") or "") != ("" if byte_level else CONTINUES):
        refuse(f"{kind} with the continuing_subword_prefix {prefix!r} after this pre_tokenizer")
    decoders = {part["type"]: part for part in flatten(description.get("decoder"), "decoders")}
    for name in decoders.keys() - ({"ByteLevel"} if byte_level else {"WordPiece", "ByteFallback"}):
        refuse(f"the decoder {name}")
    steps = [parse_step(part, byte_level) for part in flatten(description.get("normalizer"), "normalizers")]
    tokens, special = parse_tokens(model["vocab"], description.get("added_tokens") or [], bool(steps))

    # WordPiece has no setting for falling back to bytes, so its decoder is what tells.
    to_bytes = model.get("byte_fallback") if kind == "BPE" else "ByteFallback" in decoders
    fallback = BYTE_ALPHABET if byte_level else BYTE_TOKENS if to_bytes else [model.get("unk_token")]
    if missing := set(fallback) - model["vocab"].keys():
        refuse(f"dropping the text that a vocabulary without {min(missing) or 'an unk_token'} cannot spell")
    merges = [(a, b) for a, b in (m.split(" ") if isinstance(m, str) else m for m in model.get("merges", []))]
    return Parts(
        tokens,
        merges if kind == "BPE" else None,
        special,
        fallback,
        Normalizer(steps),
        byte_level,
        min(int(model.get("max_input_chars_per_word", NO_LIMIT if kind == "BPE" else 100)), NO_LIMIT),
        parse_frame(flatten(description.get("post_processor"), "processors")),
        bool(decoders.get("WordPiece", {}).get("cleanup")),
    )


def parse_splitter(parts: list[Json], model: Json) -> bool:
    """Whether it is byte-level. Version 2.0 says so in the model, and spells GPT-2's splitting out."""
    names = [part["type"] for part in parts]
    if model.get("byte_level"):
        if names != ["Split"] or parts[0]["pattern"].get("Regex", {}).get("pattern") != GPT2_PATTERN:
            refuse("byte_level with another pre_tokenizer than GPT-2's Split")
        require_unset("Split", parts[0], "invert")
        if (behavior := parts[0].get("behavior", "isolated")).lower() != "isolated":
            refuse(f"Split with the behavior {behavior}")
        return True
    if names not in (["ByteLevel"], ["BertPreTokenizer"]):
        refuse(f"the pre_tokenizer {' + '.join(names) or 'null'}")
    require_unset(names[0], parts[0], "add_prefix_space")
    if not parts[0].get("use_regex", True):
        refuse("ByteLevel without use_regex")
    return names == ["ByteLevel"]


def parse_step(part: Json, byte_level: bool) -> Step:
    name = part["type"]
    if name in ("NFC", "NFD", "NFKC", "NFKD"):
        return unicode_form(name)
    if name == "Lowercase":
        return lowercase
    if name != "BertNormalizer" or byte_level:
        refuse(f"the normalizer {name}")
    strip_accents = part["lowercase"] if part.get("strip_accents") is None else part["strip_accents"]
    return bert_step(part["clean_text"], part["handle_chinese_chars"], strip_accents, part["lowercase"])


def parse_tokens(vocab: dict[str, int], added: list[Json], normalizes: bool) -> tuple[list[str], list[str]]:
    """All tokens by id, and the special ones."""
    for token in added:
        name = f"the added token {token['content']!r}"
        if not token["special"]:
            refuse(f"{name}, which is not special,")
        require_unset(name, token, "single_word", "lstrip", "rstrip", "control", *["normalized"] * normalizes)
    ids = {token["content"]: token["id"] for token in added} | vocab
    tokens = sorted(ids, key=ids.__getitem__)
    if list(map(ids.__getitem__, tokens)) != list(range(len(tokens))):
        refuse("a vocabulary whose ids skip or repeat")
    return tokens, [token["content"] for token in added]


def parse_frame(parts: list[Json]) -> tuple[list[int], list[int]]:
    """The special ids that go before and after one text."""
    before: list[int] = []
    after: list[int] = []
    for part in parts:
        if part["type"] == "ByteLevel":
            require_unset("the post_processor ByteLevel", part, "trim_offsets")
        elif part["type"] == "BertProcessing":
            before, after = [part["cls"][1], *before], [*after, part["sep"][1]]
        elif part["type"] == "TemplateProcessing":
            [text] = [place for place, piece in enumerate(part["single"]) if piece.keys() & {"Sequence", "seq"}]
            left, right = (
                [id_ for piece in side for id_ in template_ids(piece, part)]
                for side in (part["single"][:text], part["single"][text + 1 :])
            )
            before, after = left + before, after + right
        else:
            refuse(f"the post_processor {part['type']}")
    return before, after


def template_ids(piece: Json, template: Json) -> list[int]:
    """Version 2.0 gives them in place, and 1.0 by name."""
    return piece["ids"] if "ids" in piece else template["special_tokens"][piece["SpecialToken"]["id"]]["ids"]
