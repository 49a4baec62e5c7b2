// The handles that a search looks for.
#pragma once

#include <span>

#include "preload/ledger/ledger.h"

namespace cudaledger::preload::holders {

struct Target {
  bool Contains(uint64_t address) const { return address - value < span; }

  uint64_t value;
  uint64_t span;  // How many values point to it: its size if it is memory, and else 1.
  uint64_t bytes;
  uint64_t time_and_flag;
  uint32_t slot;
  format::SiteId site;
  uint32_t thread;
  uint32_t enclosing;  // The nearest earlier target that it lies in, or kNoTarget.
  Kind kind;
  bool may_be_lost;                     // False if the program may have another way to it than its value.
  std::span<const char> contents = {};  // A copy of pinned or managed memory, if one was taken.
};
inline constexpr uint32_t kNoTarget = UINT32_MAX;

// Whether the program can keep handles in it.
constexpr bool IsHostAccessible(Kind kind) {
  return kind == Kind::kPinnedMemory || kind == Kind::kManagedMemory;
}

// Sorted by value. False if memory ran out. `current_context` is the calling thread's, if that is known.
bool CollectTargets(Ledger& ledger, std::optional<uint64_t> current_context, PrivateVector<Target>& targets);

}  // namespace cudaledger::preload::holders
