// The short call stacks that made heap blocks. They stay out of the ledger unless they turn out to hold a
// handle.
#pragma once

#include <atomic>
#include <span>

#include "preload/unwind/caller.h"

namespace cudaledger::preload::holders {

class Origins {
 public:
  // Enough to get from the allocator through an unoptimized container to the program.
  static constexpr size_t kDepth = 12;
  static constexpr uint32_t kCapacity = 1 << 19;

  // False if memory ran out.
  bool Start();
  // For use inside malloc. It may give only the caller, or 0 if there is no room.
  uint32_t Of(const Caller& caller);
  // Innermost first. An address is 0 once its library has been unloaded.
  std::span<uintptr_t, kDepth> operator[](uint32_t origin) const { return tables_->stacks[origin]; }
  uint32_t end() const { return std::min(end_.load(), kCapacity); }

 private:
  struct Tables {
    std::atomic<uint32_t> by_hash[2 * kCapacity];
    uintptr_t stacks[kCapacity][kDepth];
  };

  uint32_t Intern(std::span<const uintptr_t> addresses);
  uint32_t Unwound(const Caller& caller);

  Tables* tables_ = nullptr;
  std::atomic<uint32_t> end_{1};
};

}  // namespace cudaledger::preload::holders
