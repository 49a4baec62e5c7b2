// The sonames of each library, past and likely future: X(a token, the soname, ...).
// Their symbols carry the soname as version, so each hook is exported once for each. A soname that is
// missing here is reported as a blind spot. The build makes the linker's version script from this file.
#pragma once
// clang-format off

#define CUDALEDGER_SONAMES_CUFFT(X, ...) \
  X(v10_0, "libcufft.so.10.0", __VA_ARGS__) X(v10, "libcufft.so.10", __VA_ARGS__) \
  X(v11, "libcufft.so.11", __VA_ARGS__) X(v12, "libcufft.so.12", __VA_ARGS__) \
  X(v13, "libcufft.so.13", __VA_ARGS__) X(v14, "libcufft.so.14", __VA_ARGS__)
#define CUDALEDGER_SONAMES_CUBLAS(X, ...) \
  X(v10_0, "libcublas.so.10.0", __VA_ARGS__) X(v10, "libcublas.so.10", __VA_ARGS__) \
  X(v11, "libcublas.so.11", __VA_ARGS__) X(v12, "libcublas.so.12", __VA_ARGS__) \
  X(v13, "libcublas.so.13", __VA_ARGS__) X(v14, "libcublas.so.14", __VA_ARGS__) \
  X(v15, "libcublas.so.15", __VA_ARGS__)
#define CUDALEDGER_SONAMES_CUBLASLT(X, ...) \
  X(v10, "libcublasLt.so.10", __VA_ARGS__) X(v11, "libcublasLt.so.11", __VA_ARGS__) \
  X(v12, "libcublasLt.so.12", __VA_ARGS__) X(v13, "libcublasLt.so.13", __VA_ARGS__) \
  X(v14, "libcublasLt.so.14", __VA_ARGS__) X(v15, "libcublasLt.so.15", __VA_ARGS__)
#define CUDALEDGER_SONAMES_CUDNN(X, ...) \
  X(v7, "libcudnn.so.7", __VA_ARGS__) X(v8, "libcudnn.so.8", __VA_ARGS__) \
  X(v9, "libcudnn.so.9", __VA_ARGS__) X(v10, "libcudnn.so.10", __VA_ARGS__) \
  X(v11, "libcudnn.so.11", __VA_ARGS__) X(graph9, "libcudnn_graph.so.9", __VA_ARGS__) \
  X(ops8, "libcudnn_ops_infer.so.8", __VA_ARGS__)
#define CUDALEDGER_SONAMES_CUSPARSE(X, ...) \
  X(v10_0, "libcusparse.so.10.0", __VA_ARGS__) X(v10, "libcusparse.so.10", __VA_ARGS__) \
  X(v11, "libcusparse.so.11", __VA_ARGS__) X(v12, "libcusparse.so.12", __VA_ARGS__) \
  X(v13, "libcusparse.so.13", __VA_ARGS__) X(v14, "libcusparse.so.14", __VA_ARGS__)
#define CUDALEDGER_SONAMES_CUSOLVER(X, ...) \
  X(v10_0, "libcusolver.so.10.0", __VA_ARGS__) X(v10, "libcusolver.so.10", __VA_ARGS__) \
  X(v11, "libcusolver.so.11", __VA_ARGS__) X(v12, "libcusolver.so.12", __VA_ARGS__) \
  X(v13, "libcusolver.so.13", __VA_ARGS__) X(v14, "libcusolver.so.14", __VA_ARGS__)
#define CUDALEDGER_SONAMES_CURAND(X, ...) \
  X(v10_0, "libcurand.so.10.0", __VA_ARGS__) X(v10, "libcurand.so.10", __VA_ARGS__) \
  X(v11, "libcurand.so.11", __VA_ARGS__)
#define CUDALEDGER_SONAMES_RUNTIME(X, ...) \
  X(v10_0, "libcudart.so.10.0", __VA_ARGS__) X(v10_1, "libcudart.so.10.1", __VA_ARGS__) \
  X(v10_2, "libcudart.so.10.2", __VA_ARGS__) X(v11_0, "libcudart.so.11.0", __VA_ARGS__) \
  X(v12, "libcudart.so.12", __VA_ARGS__) X(v13, "libcudart.so.13", __VA_ARGS__) \
  X(v14, "libcudart.so.14", __VA_ARGS__) X(v15, "libcudart.so.15", __VA_ARGS__)
#define CUDALEDGER_SONAMES_NCCL(X, ...)
