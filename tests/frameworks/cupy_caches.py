"""CuPy's pools, caches and objects are no findings; what its raw calls make is."""

import cupy
import cupyx
import cupyx.scipy.sparse
import numpy as np
import parts


def pools() -> object:
    return cupy.asarray(np.ones(1 << 16)), cupyx.zeros_pinned(1024), cupy.cuda.alloc_pinned_memory(4096)


def libraries() -> object:
    matrix = cupy.eye(16) + 0.5
    generator = cupy.random.RandomState(1)
    sparse = cupyx.scipy.sparse.csr_matrix(matrix)
    return (
        cupy.fft.fft(matrix),
        matrix @ matrix,
        cupy.linalg.inv(matrix),
        generator.rand(8),
        generator,
        sparse,
    )


def raw_kernel() -> object:
    kernel = cupy.RawKernel('extern "C" __global__ void one(float* x) { x[threadIdx.x] = 1; }', "one")
    values = cupy.zeros(8, dtype=cupy.float32)
    stream, event = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Event()
    with stream:
        kernel((1,), (8,), (values,))
        event.record()
        stream.begin_capture()
        kernel((1,), (8,), (values,))
        graph = stream.end_capture()
    graph.launch()
    cupy.cuda.Device().synchronize()
    return kernel, values, stream, event, graph


def other_memory() -> object:
    return cupy.cuda.malloc_managed(4096), cupy.cuda.malloc_async(4096), cupy.cuda.Memory(4096)


def raw_calls() -> None:
    for _ in range(3):
        cupy.cuda.runtime.malloc(4096)  # LEAK device_memory 3
    cupy.cuda.runtime.streamCreate()  # LEAK stream 1
    cupy.cuda.runtime.eventCreate()  # LEAK event 1
    cupy.cuda.runtime.hostAlloc(4096, 0)  # LEAK pinned_memory 1


parts.run(pools, libraries, raw_kernel, other_memory, raw_calls)
