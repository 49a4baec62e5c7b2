// Selects the file that holds what unwinding needs to know about the processor.
#pragma once

#if defined(__x86_64__)
#include "preload/unwind/processor_x86_64.h"
#elif defined(__aarch64__)
#include "preload/unwind/processor_aarch64.h"
#else
#error "cudaledger supports x86-64 and aarch64"
#endif
