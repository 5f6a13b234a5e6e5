"""The leading singular vectors of a sparse matrix."""

import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.sparse import csr_array

from wv_jax.settings import require_settings
from wv_jax.text.compiled import compiled_with_fma
from wv_jax.text.parallel import map_ahead

EXACT_CELLS = 1 << 20
OVERSAMPLING = 10
PARTS = 32  # of a sparse product, shared among the cores
NEGLIGIBLE = 1e-6  # of the largest singular value; float32 holds only noise below it
ITERATIONS = 3


class Svd(NamedTuple):
    """The matrix is about `left * singular @ right.T`."""

    left: np.ndarray
    singular: np.ndarray
    right: np.ndarray


def truncated_svd(matrix: csr_array | np.ndarray, dim: int, *, seed: int = 0) -> Svd:
    """Exact for a small matrix, else randomized. Components past the matrix's rank are zero.

    Each right vector's largest entry is positive, which settles the signs.
    """
    require_settings(dim=dim, seed=seed)
    matrix = csr_array(matrix, dtype=np.float32)
    width = -(-(dim + OVERSAMPLING) // 8) * 8
    with jax.default_matmul_precision("highest"):  # accelerators would round to fewer bits
        if matrix.shape[0] * matrix.shape[1] <= EXACT_CELLS or min(matrix.shape) <= width:
            u, s, vh = jnp.linalg.svd(matrix.toarray(), full_matrices=False)
            parts: tuple[jax.Array | np.ndarray, ...] = u, s, np.asarray(vh).T
        else:
            parts = randomized_svd(matrix, width, seed)
    left, singular, right = (np.asarray(part)[..., :dim] for part in parts)
    signs = np.sign(right.max(axis=0) + right.min(axis=0) + np.float32(1e-30)) * (singular > NEGLIGIBLE * singular[0])
    padding = [(0, 0), (0, dim - len(singular))]
    return Svd(np.pad(left * signs, padding), np.pad(singular * abs(signs), padding[1]), np.pad(right * signs, padding))


def randomized_svd(matrix: csr_array, width: int, seed: int) -> tuple[jax.Array, ...]:
    """Subspace iteration (Halko et al., 2011) on AA' - shift I, where the shift centres what is to be damped."""
    transposed = matrix.T.tocsr()
    start = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    basis, shift = whiten(multiply(matrix, start))[0], 0.0
    for _ in range(ITERATIONS):
        basis = np.asarray(basis)
        basis, least = whiten(multiply(matrix, multiply(transposed, basis)) - np.float32(shift) * basis)
        shift = max(shift, (float(least) + shift) / 2)
    basis = np.asarray(jnp.linalg.qr(basis)[0])
    return project(basis, multiply(transposed, basis))


@jax.jit
def whiten(columns: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Columns of the same span that are nearly orthonormal, far sooner than by QR; and the least singular value."""
    lengths = jnp.maximum(jnp.linalg.norm(columns, axis=0), 1e-30)
    columns = columns / lengths
    squares, axes = jnp.linalg.eigh(columns.T @ columns)
    scales = jnp.sqrt(jnp.maximum(squares, NEGLIGIBLE * squares[-1]))
    singular = jnp.linalg.svd(jnp.sqrt(jnp.maximum(squares, 0))[:, None] * axes.T * lengths, compute_uv=False)
    return columns @ (axes / scales), singular[-1]


@jax.jit
def project(basis: jax.Array, image: jax.Array) -> tuple[jax.Array, ...]:
    """The SVD of `basis @ image.T`."""
    right, triangle = jnp.linalg.qr(image)
    turn_right, singular, turn_left = jnp.linalg.svd(triangle)
    return basis @ turn_left.T, singular, right @ turn_right


def multiply(matrix: csr_array, dense: np.ndarray) -> np.ndarray:
    """`matrix @ dense` on all cores and with the CPU's vector instructions, which scipy's product leaves unused."""
    product, dense = np.zeros((matrix.shape[0], dense.shape[1]), np.float32), dense.view()
    dense.flags.writeable = False  # one type, so one compilation
    cuts = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, PARTS + 1))

    def fill(rows: tuple[int, int]) -> None:
        add_products(matrix.data, matrix.indices, matrix.indptr[rows[0] : rows[1] + 1], dense, product[slice(*rows)])

    list(map_ahead(fill, itertools.pairwise(cuts)))
    return product


@compiled_with_fma
def add_products(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, dense: np.ndarray, product: np.ndarray
) -> None:
    for row in range(len(product)):
        out, first, end = product[row], starts[row], starts[row + 1]
        for at in range(first, end - 3, 4):  # four rows at once hide each other's cache misses
            a, b, c, d = dense[columns[at]], dense[columns[at + 1]], dense[columns[at + 2]], dense[columns[at + 3]]
            p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
            for k in range(len(out)):
                out[k] += p * a[k] + q * b[k] + r * c[k] + s * d[k]
        for at in range(end - (end - first) % 4, end):
            a, p = dense[columns[at]], values[at]
            for k in range(len(out)):
                out[k] += p * a[k]
