"""Numba's kernels, arrays, streams and events are no findings; a call of the driver through it is."""

import numpy as np
import parts
from cuda.bindings import driver
from numba import cuda

# Numba's compiler asks for names that the newest NumPy has dropped.
for old, new in {"row_stack": "vstack", "in1d": "isin", "trapz": "trapezoid"}.items():
    if old not in vars(np):
        setattr(np, old, getattr(np, new))


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


def kernels() -> object:
    stream, event = cuda.stream(), cuda.event()
    values = cuda.to_device(np.ones(64), stream=stream)
    for _ in range(3):
        double[1, 64, stream](values)
        cuda.device_array(1024)
    event.record(stream)
    assert values.copy_to_host(stream=stream) is not None
    stream.synchronize()
    return values, stream, event


def other_memory() -> object:
    return cuda.pinned_array(64), cuda.mapped_array(64), cuda.managed_array(64)


def raw_calls() -> None:
    driver.cuMemAlloc(4096)  # LEAK device_memory 1
    cuda.cudadrv.driver.driver.cuStreamCreate(0)  # LEAK stream 1


parts.run(kernels, other_memory, raw_calls)
