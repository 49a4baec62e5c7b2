// NPP's allocators for signals.
LIBRARY("NPP", kOwning, "libnpps", .prefix = "npps")
#define SONAMES "libnpps.so.10.0", "libnpps.so.10", "libnpps.so.11", "libnpps.so.12", \
  "libnpps.so.13", "libnpps.so.14", "libnpps.so.15"

RETURNS_MEMORY(nppsMalloc_8u, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_8s, 1, nppsFree)
RETURNS_MEMORY(nppsMalloc_16u, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_16s, 1, nppsFree)
RETURNS_MEMORY(nppsMalloc_16sc, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_32u, 1, nppsFree)
RETURNS_MEMORY(nppsMalloc_32s, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_32sc, 1, nppsFree)
RETURNS_MEMORY(nppsMalloc_32f, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_32fc, 1, nppsFree)
RETURNS_MEMORY(nppsMalloc_64s, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_64sc, 1, nppsFree)
RETURNS_MEMORY(nppsMalloc_64f, 1, nppsFree) RETURNS_MEMORY(nppsMalloc_64fc, 1, nppsFree)
