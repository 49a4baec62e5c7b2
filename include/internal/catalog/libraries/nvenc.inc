// NVENC. Its one export fills a table with its other calls.
LIBRARY("NVENC", kOwning, "libnvidia-encode", .prefix = "NvEncodeAPI")
#define SONAMES
RESULT(10, "out of memory", kOutOfMemory)

// Its header has no type for a session.
OBJECT(nvEncSession, "video encoder", kMeasured, nvEncDestroyEncoder)
HOOK(NvEncodeAPICreateInstance, 1, kFillsTable, nvEncSession, 0)
TABLE_ENTRY(nvEncOpenEncodeSession, 1, 3, kCreates, nvEncSession, 2)
TABLE_ENTRY(nvEncOpenEncodeSessionEx, 30, 2, kCreates, nvEncSession, 1)
TABLE_ENTRY(nvEncInitializeEncoder, 12, 2, kCompletes, nvEncSession, 0)
TABLE_ENTRY(nvEncReconfigureEncoder, 33, 2, kUses, nvEncSession, 0)
TABLE_ENTRY(nvEncDestroyEncoder, 28, 1, kReleases, nvEncSession, 0)
// A session's buffers and registrations end with it, and so count as its own.
TABLE_ENTRY(nvEncCreateInputBuffer, 13, 2, kUses, nvEncSession, 0)
TABLE_ENTRY(nvEncCreateBitstreamBuffer, 15, 2, kUses, nvEncSession, 0)
TABLE_ENTRY(nvEncCreateMVBuffer, 35, 2, kUses, nvEncSession, 0)
TABLE_ENTRY(nvEncRegisterResource, 31, 2, kUses, nvEncSession, 0)
TABLE_ENTRY(nvEncEncodePicture, 17, 2, kUses, nvEncSession, 0)
