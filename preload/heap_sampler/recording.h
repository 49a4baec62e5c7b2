// What the hooks do under --holders, beside sampling.
#pragma once

#include <cstring>
#include <utility>

#include "preload/base/scoped_guards.h"
#include "preload/heap_sampler/block_sink.h"

namespace cudaledger::preload::heap {

inline constinit bool records_all = false;
// Set while operator new runs, so that the malloc inside it is recorded for new's caller.
inline CUDALEDGER_THREAD_LOCAL const Caller* caller_of_new = nullptr;

// Handles that a block's last owner left in it would seem to be held. Larger blocks would take too long, and
// are mostly fresh pages.
inline constexpr size_t kMaxCleared = 32 << 10;

enum class Contents : bool { kUndefined, kDefined };

inline void Record(const Caller& caller, void* block, size_t size, Contents contents) {
  const Caller* outer = std::exchange(caller_of_new, nullptr);
  if (block == nullptr) return;
  if (contents == Contents::kUndefined && size <= kMaxCleared) std::memset(block, 0, size);
  cudaledger_block_sink.allocated(outer != nullptr ? *outer : caller, reinterpret_cast<uintptr_t>(block),
                                  size);
}

// Before a block is released. Returns its size, or 0.
[[gnu::always_inline]] inline size_t Unrecord(void* block) {
  return records_all ? cudaledger_block_sink.released(reinterpret_cast<uintptr_t>(block)) : 0;
}

class ScopedMove : NonCopyable {
 public:
  ScopedMove() {
    if (recorded_) cudaledger_block_sink.begin_move();
  }
  ~ScopedMove() {
    if (recorded_) cudaledger_block_sink.end_move();
  }

 private:
  const bool recorded_ = records_all;
};

}  // namespace cudaledger::preload::heap
