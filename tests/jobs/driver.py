"""A few calls of the CUDA driver, real or simulated."""

import ctypes


def start(device=0):
    """Return the driver, with the device's primary context current."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    return cuda


def buffer(size):
    """Return the arguments of cuMemAlloc."""
    return ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(size)
