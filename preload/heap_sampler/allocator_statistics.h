// Asks glibc, jemalloc or tcmalloc how much freed memory it keeps.
#pragma once

#include "preload/elf/dynamic_section.h"

namespace cudaledger::preload::heap {

using ByteCounter = uint64_t();

// Null for another allocator.
ByteCounter* FindCacheCounter(const DynamicSection& allocator);

}  // namespace cudaledger::preload::heap
