"""Correct: JAX's compiled functions, transfers and library calls."""

import jax
import jax.numpy as jnp
import numpy as np
import parts


def compiled() -> object:
    step = jax.jit(jax.grad(lambda x: jnp.tanh(x @ x).sum()))
    state = jax.device_put(np.ones((128, 128), np.float32))
    for _ in range(20):
        state = step(state)
    return step, state, np.asarray(state)


def libraries() -> object:
    matrix = jnp.eye(16) + 0.5
    return jax.block_until_ready((jnp.fft.fft(matrix), jnp.linalg.cholesky(matrix)))


parts.run(compiled, libraries)
