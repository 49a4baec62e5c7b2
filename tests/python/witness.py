"""Calls the driver through ctypes, and prints the interpreter's own traceback of each call."""

import ctypes
import json
import os
import sys

driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
# The first releases the GIL around the call, and the second does not.
alloc = driver.cuMemAlloc_v2
alloc_with_gil = ctypes.PyDLL("libcuda.so.1").cuMemAlloc_v2
out = ctypes.byref(ctypes.c_uint64())


# The defaults keep it working while the interpreter takes its modules apart.
def seen(bind=driver.cuCtxSetCurrent, context=context, top=sys._getframe, write=os.write, dump=json.dumps):
    """Give a size to allocate. The call must be on the same line as this."""
    bind(context)
    stack, frame = [], top(1)
    while frame:
        stack.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    write(1, dump(stack).encode() + b"\n")
    return 256


seen.__defaults__[0](context)
