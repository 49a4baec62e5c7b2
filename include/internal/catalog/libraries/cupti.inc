// CUPTI, the profiling interface.
LIBRARY("CUPTI", kOwning, "libcupti")
