// The settings, and what is known about the allocator.
#pragma once

#include "preload/elf/address_range.h"
#include "preload/elf/dynamic_section.h"

namespace cudaledger::preload::heap {

using ByteCounter = uint64_t();

// Asks glibc, jemalloc or tcmalloc how much freed memory it keeps. Null for another allocator.
ByteCounter* FindCacheCounter(const DynamicSection& allocator);

struct Setup {
  // Made by the first allocation after the C library has started, which is before most constructors. Null
  // until then.
  static const Setup* Get();

  uint64_t interval = 0;  // 0 if nothing is to be sampled.
  uint64_t seed = 0;
  AddressRange allocator;
  bool allocator_has_new = false;
};

}  // namespace cudaledger::preload::heap
