// What libcudaledger_heap.so tells the preload. It picks the samples, and the preload keeps them.
#pragma once

#include <cstdint>

#include "preload/unwind/caller.h"

namespace cudaledger::preload::heap {

enum class Function : uint8_t {
  kMalloc,
  kCalloc,
  kRealloc,
  kPosixMemalign,
  kAlignedAlloc,
  kMemalign,
  kValloc,
  kPvalloc,
  kNew,
  kMmap
};

struct Sample {
  uint64_t size = 0;    // As asked for; 0 if there is no sample.
  uint64_t weight = 0;  // The bytes that it stands for.
};

struct Description {
  uint64_t interval;
  const char* allocator;  // Its file.
  const char* problem;    // Why nothing is sampled, or null.
  uint64_t (*kept)();     // The freed bytes that the allocator keeps; null if it cannot say.
};

// Each may be called from any thread at any time, also before the preload's constructor, and keeps errno.
struct Sink {
  const char* version;
  void (*describe)(const Description&);
  // True if the address was not a sample before, and is one now.
  bool (*allocated)(const Caller&, Function, uintptr_t address, Sample);
  Sample (*released)(uintptr_t address);
  // Every writable anonymous mapping is told. `unmapped` says whether it had any part of the range.
  void (*mapped)(const Caller&, uintptr_t start, uint64_t size);
  bool (*unmapped)(uintptr_t return_address, uintptr_t start, uint64_t size);
};

}  // namespace cudaledger::preload::heap

extern "C" __attribute__((weak, visibility("default")))
const cudaledger::preload::heap::Sink cudaledger_heap_sink;
