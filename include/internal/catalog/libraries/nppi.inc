// NPP's allocators for images. Its other parts are listed here, since they make nothing for their callers.
LIBRARY("NPP", kOwning,
        "libnppisu libnppc libnppial libnppicc libnppicom libnppidei libnppif libnppig libnppim libnppist libnppitc",
        .prefix = "nppi")
#define SONAMES "libnppisu.so.10.0", "libnppisu.so.10", "libnppisu.so.11", "libnppisu.so.12", \
  "libnppisu.so.13", "libnppisu.so.14", "libnppisu.so.15"

RETURNS_MEMORY(nppiMalloc_8u_C1, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_8u_C2, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_8u_C3, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_8u_C4, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_16u_C1, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_16u_C2, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_16u_C3, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_16u_C4, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_16s_C1, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_16s_C2, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_16s_C4, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_16sc_C1, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_16sc_C2, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_16sc_C3, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_16sc_C4, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32s_C1, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32s_C3, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32s_C4, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32sc_C1, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32sc_C2, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32sc_C3, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32sc_C4, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32f_C1, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32f_C2, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32f_C3, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32f_C4, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32fc_C1, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32fc_C2, 3, nppiFree)
RETURNS_MEMORY(nppiMalloc_32fc_C3, 3, nppiFree) RETURNS_MEMORY(nppiMalloc_32fc_C4, 3, nppiFree)
