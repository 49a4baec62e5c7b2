// NVSHMEM. What it hands out is cut from a heap that it keeps until it is finalized.
LIBRARY("NVSHMEM", kOwning, "libnvshmem_host nvshmem_bootstrap_* nvshmem_transport_*")
