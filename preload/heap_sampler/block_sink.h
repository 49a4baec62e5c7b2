// What libcudaledger_heap.so tells the preload under --holders: every block and every mapping.
#pragma once

#include <cstddef>

#include "preload/elf/address_range.h"
#include "preload/unwind/caller.h"

namespace cudaledger::preload::heap {

// Each may be called from any thread at any time, also before the preload's constructor, and keeps errno.
struct BlockSink {
  // Comes first. `problem` says why nothing else will follow, or is null.
  void (*begin)(AddressRange allocator, const char* problem);
  void (*allocated)(const Caller&, uintptr_t address, size_t size);
  // Returns the size that it had, or 0.
  size_t (*released)(uintptr_t address);
  void (*resized)(uintptr_t address, size_t size);
  // These two enclose a call during which some memory's contents are in no block or mapping.
  void (*begin_move)();
  void (*end_move)();
  void (*mapped)(uintptr_t return_address, AddressRange range, bool anonymous);
  void (*unmapped)(AddressRange range);
  void (*main_returned)(const Caller&);
};

}  // namespace cudaledger::preload::heap

extern "C" __attribute__((weak, visibility("default")))
const cudaledger::preload::heap::BlockSink cudaledger_block_sink;
