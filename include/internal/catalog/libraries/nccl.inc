// NCCL and its plugins. Its symbols have no versions.
LIBRARY("NCCL", kOwning,
        "libnccl libnccl-net libnccl-net-* libnccl-gin libnccl-gin-* libnccl-ofi-* libnccl-tuner libnccl-tuner-* "
        "libnccl-profiler libnccl-profiler-*",
        .prefix = "nccl",
        .static_symbols = "ncclCommInitAll ncclCommInitRank ncclCommInitRankConfig ncclCommInitRankScalable "
                          "ncclCommInitRankFunc ncclCommInitRankDev")
#define SONAMES
RESULT(7, "in progress", kSuccess)

// An ncclUniqueId that is passed by value takes the stack on x86-64, and one pointer on aarch64.
KIND(kNcclComm, "nccl_comm", "NCCL communicator", "NCCL communicators", kLibraryHandle, nullptr, "ncclCommDestroy")
HOOK(ncclCommInitRank, WithStructure(4, 128), kCreates, kNcclComm, 0)
HOOK(ncclCommInitRankConfig, WithStructure(5, 128), kCreates, kNcclComm, 0)
HOOK(ncclCommInitRankScalable, 6, kCreates, kNcclComm, 0)
HOOK(ncclCommInitAll, 3, kCreatesPerDevice, kNcclComm, 0)
HOOK(ncclCommSplit, 5, kCreatesSplit, kNcclComm, 3)
HOOK(ncclCommShrink, 6, kCreatesLater, kNcclComm, 3)
HOOK(ncclCommGrow, 6, kCreatesLater, kNcclComm, 4)
HOOK(ncclCommDestroy, 1, kReleases, kNcclComm, 0)
HOOK(ncclCommAbort, 1, kReleases, kNcclComm, 0)
HOOK(ncclGroupStart, 0, kStartsGroup, kNcclComm, 0)
HOOK(ncclGroupEnd, 0, kEndsGroup, kNcclComm, 0)
HOOK(ncclCommGetAsyncError, 2, kPollsProgress, kNcclComm, 0)

// Its header has no type for this one.
OBJECT(ncclRegistration, "NCCL buffer registration", 0, ncclCommDeregister)
HOOK(ncclCommRegister, 4, kCreatesPart, ncclRegistration, 3, .parent = kNcclComm)
HOOK(ncclCommDeregister, 2, kReleases, ncclRegistration, 1)
OBJECT(ncclWindow_t, "NCCL window", 0, ncclCommWindowDeregister)
HOOK(ncclCommWindowRegister, 5, kCreatesPart, ncclWindow_t, 3, .parent = kNcclComm)
HOOK(ncclCommWindowDeregister, 2, kReleases, ncclWindow_t, 1)
OBJECT(ncclRedOp_t, "NCCL reduction operator", kSmallInteger, ncclRedOpDestroy)
HOOK(ncclRedOpCreatePreMulSum, 5, kCreatesPart, ncclRedOp_t, 0, .parent = kNcclComm, .parent_argument = 4)
HOOK(ncclRedOpDestroy, 2, kReleases, ncclRedOp_t, 0)

HANDS_OUT(ncclMemAlloc, 2, ncclMemFree)
