"""The layers."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
JAX = {"jax", "optax", "chex"}
# The other parts of the package that each may import, and whether it may import JAX.
LAYERS = {
    "errors": (set(), False),
    "text": ({"errors"}, False),
    "datasets": ({"errors", "text"}, False),
    "vectors": ({"errors", "text"}, False),
    "linalg": ({"errors", "text"}, True),
    "losses": (set(), True),
    "nn": ({"losses"}, True),
    "training": ({"errors", "text", "vectors"}, True),
    "sampling": ({"errors", "text", "losses", "nn", "training"}, True),
    "encoders": ({"errors", "text", "vectors", "nn"}, True),
    "models": ({"errors", "text", "vectors", "linalg", "losses", "nn", "training", "sampling", "encoders"}, True),
    "analysis": ({"errors", "text", "vectors"}, False),
    "retrieval": ({"errors", "text", "vectors"}, False),
    "cli": (set(), False),
    "experiments": (set(), True),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    allowed, may_use_jax = LAYERS[layer]
    paths = [*ROOT.glob(f"wv_jax/{layer}.py"), *ROOT.glob(f"wv_jax/{layer}/**/*.py"), *ROOT.glob(f"{layer}/**/*.py")]
    assert paths
    for path in paths:
        for package, *rest in imports(path):
            assert may_use_jax or package not in JAX, path
            assert package != "wv_jax" or not rest or rest[0] in {layer, "settings", *allowed}, path
