// cuFile, for GPUDirect Storage. Its symbols have no versions.
LIBRARY("cuFile", kOwning, "libcufile libcufile_rdma", .prefix = "cuFile")
#define SONAMES

OBJECT(CUfileHandle_t, "cuFile handle", 0, cuFileHandleDeregister)
HOOK(cuFileHandleRegister, 2, kCreates, CUfileHandle_t, 0)
HOOK(cuFileHandleDeregister, 1, kReleasesWithoutResult, CUfileHandle_t, 0)
OBJECT(CUfileBatchHandle_t, "cuFile batch handle", 0, cuFileBatchIODestroy)
HOOK(cuFileBatchIOSetUp, 2, kCreates, CUfileBatchHandle_t, 0)
HOOK(cuFileBatchIODestroy, 1, kReleasesWithoutResult, CUfileBatchHandle_t, 0)

// Its header has no types for these two.
OBJECT(cuFileBuffer, "cuFile buffer registration", 0, cuFileBufDeregister)
HOOK(cuFileBufRegister, 3, kRegisters, cuFileBuffer, 0)
HOOK(cuFileBufDeregister, 1, kReleases, cuFileBuffer, 0)
OBJECT(cuFileStream, "cuFile stream registration", 0, cuFileStreamDeregister)
HOOK(cuFileStreamRegister, 2, kRegisters, cuFileStream, 0)
HOOK(cuFileStreamDeregister, 1, kReleases, cuFileStream, 0)

UNTRACKED(cuFileDriverOpen, all, "there is one driver for the process, which any other call opens too")
UNTRACKED(cuFileDriverClose, all, "closes that driver")
UNTRACKED(cuFileDriverClose_v2, all, "closes that driver")
