// cuSOLVER. Its dense, sparse and refactorization handles are one kind.
LIBRARY("cuSOLVER", kOwning, "libcusolver libcusolverMg libcusolverMp", .prefix = "cusolver",
        .static_symbols = "cusolverDnCreate")
#define SONAMES "libcusolver.so.10.0", "libcusolver.so.10", "libcusolver.so.11", "libcusolver.so.12", \
  "libcusolver.so.13", "libcusolver.so.14"
RESULT(2, "allocation failed", kOutOfMemory)

KIND(kCusolverHandle, "cusolver_handle", "cuSOLVER handle", "cuSOLVER handles", kLibraryHandle | kReleaseNamedAfterCreate, nullptr, "cusolverDnDestroy")
HOOK(cusolverDnCreate, , (void**), CreatesOwner<kCusolverHandle>)
HOOK(cusolverDnDestroy, , (void*), ReleasesOwner<kCusolverHandle>)
HOOK(cusolverSpCreate, , (void**), CreatesOwner<kCusolverHandle>)
HOOK(cusolverSpDestroy, , (void*), ReleasesOwner<kCusolverHandle>)
HOOK(cusolverRfCreate, , (void**), CreatesOwner<kCusolverHandle>)
HOOK(cusolverRfDestroy, , (void*), ReleasesOwner<kCusolverHandle>)
