// The libraries that compute-sanitizer injects.
LIBRARY("compute-sanitizer", kOwning, "libsanitizer-public libsanitizer-collection")
