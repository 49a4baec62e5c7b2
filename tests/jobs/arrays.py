"""Leaks one 64 x 64 array for each format given as a number. With --sparse, they have no memory yet."""

import ctypes
import struct
import sys

import driver

CUDA_ARRAY3D_SPARSE = 0x40

flags = CUDA_ARRAY3D_SPARSE if "--sparse" in sys.argv else 0
cuda = driver.start()
for code in (int(word, 0) for word in sys.argv[1:] if word != "--sparse"):
    descriptor = struct.pack("NNNIII", 64, 64, 0, code, 4, flags)
    assert cuda.cuArray3DCreate_v2(ctypes.byref(ctypes.c_void_p()), descriptor) == 0
