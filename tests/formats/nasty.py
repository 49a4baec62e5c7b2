"""Leaks, grows and fails under a name that is hard on every format: nasty.py NAME SECONDS."""

import ctypes
import sys
import time

import cudaledger

name, seconds = sys.argv[1], float(sys.argv[2])
cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
cuda.cuInit(0)
with cudaledger.keeping(name):
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)


def allocate(size):
    pointer = ctypes.c_uint64()
    cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(size))
    return pointer


def steady():
    for _ in range(3):
        cuda.cuEventCreate(ctypes.byref(ctypes.c_void_p()), 0)  # </script><!-- steady


allocate.__code__ = allocate.__code__.replace(co_name=name, co_filename=f"/src/{name}.py")
if hasattr(allocate.__code__, "co_qualname"):
    allocate.__code__ = allocate.__code__.replace(co_qualname=name)

cudaledger.checkpoint(name)
steady()
cuda.cuMemFree_v2(ctypes.c_uint64(12345))
allocate(1 << 46)
for _ in range(max(int(seconds * 50), 1)):
    cudaledger.name(allocate(1 << 20).value, name)
    time.sleep(0.02)
