"""Under the preload, on the simulated driver, fills every table of a ledger. record.sh runs it."""

import os
import signal
import time
from ctypes import CDLL, byref, c_int, c_size_t, c_uint64, c_void_p

import cudaledger

cuda, cufft, native = CDLL("libcuda.so.1"), CDLL("libcufft.so.12"), CDLL("./native.so")


def allocate(size):
    pointer = c_uint64()
    cuda.cuMemAlloc_v2(byref(pointer), c_size_t(size))
    return pointer


cuda.cuInit(0)
context = c_void_p()
cuda.cuCtxCreate_v2(byref(context), 0, 0)
allocate(4096)
cuda.cuCtxDestroy_v2(context)
cuda.cuCtxCreate_v2(byref(context), 0, 0)

weights = allocate(64 << 20)
cudaledger.name(weights.value, "weights")
cudaledger.keep(weights.value, "loaded once")
cudaledger.checkpoint("warm")
cufft.cufftPlan1d(byref(c_int()), 1024, 0x29, 1)
native.Churn(c_size_t(weights.value))
freed = allocate(256)
cuda.cuMemFree_v2(freed)
cuda.cuMemFree_v2(freed)
allocate(1 << 46)

for step in range(120):
    if step % 10 == 0:
        allocate(2 << 20)
        native.Hoard()
    time.sleep(0.05)
os.kill(os.getpid(), signal.SIGKILL)
