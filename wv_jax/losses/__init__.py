"""Pure loss functions. This package imports only JAX, NumPy and chex."""
