// NCCL and its plugins. Its symbols have no versions.
LIBRARY("NCCL", kOwning,
        "libnccl libnccl-net libnccl-net-* libnccl-gin libnccl-gin-* libnccl-ofi-* libnccl-tuner libnccl-tuner-* "
        "libnccl-profiler libnccl-profiler-*",
        .prefix = "nccl",
        .static_symbols = "ncclCommInitAll ncclCommInitRank ncclCommInitRankConfig ncclCommInitRankScalable "
                          "ncclCommInitRankFunc ncclCommInitRankDev")
#define SONAMES
RESULT(7, "in progress", kSuccess)

KIND(kNcclComm, "nccl_comm", "NCCL communicator", "NCCL communicators", kLibraryHandle, nullptr, "ncclCommDestroy")
HOOK(ncclCommInitRank, , (void**, int, Opaque<128>, int), CreatesOwner<kNcclComm>)
HOOK(ncclCommInitRankConfig, , (void**, int, Opaque<128>, int, void*), CreatesOwner<kNcclComm>)
HOOK(ncclCommInitRankScalable, , (void**, int, int, int, Opaque<128>*, void*), CreatesOwner<kNcclComm>)
HOOK(ncclCommInitAll, , (void**, int, const int*), CreatesOwnerPerDevice<kNcclComm>)
HOOK(ncclCommSplit, , (void*, int, int, void**, void*), CreatesOwner<kNcclComm, 3>)
HOOK(ncclCommShrink, , (void*, int*, int, void**, void*, int), CreatesOwner<kNcclComm, 3>)
HOOK(ncclCommDestroy, , (void*), ReleasesOwner<kNcclComm>)
HOOK(ncclCommAbort, , (void*), ReleasesOwner<kNcclComm>)
