// What the copy of the process finds. It lies in memory that the copy shares with the program.
#pragma once

#include <atomic>

#include "format/annotations.h"
#include "format/holders.h"
#include "preload/holders/heap/origins.h"

namespace cudaledger::preload::holders {

struct Holder {
  format::Holding::Type type;
  format::Holding::Cause cause = format::Holding::kNoCause;
  // What made the heap block, or else the buffer, that has the handle in it.
  uint32_t block_origin = 0;
  format::SiteId buffer_site = {};
  // For a stack, the frame and its callers. For a mapping, the call. For a thread-local variable, its module.
  uintptr_t code[Origins::kDepth] = {};
  // As in format::Holding.
  uint64_t container_size = 0;
  format::FixedText<320> name = {};
  format::FixedText<64> file = {};
  format::FixedText<64> container = {};
  // The arrays that it holds beside the targets, which were made before attaching.
  uint64_t older_count = 0;
  uint64_t older_bytes = 0;
};

struct Answer {
  uint32_t holder;
  uint64_t variable;  // The address of a global, or the offset of a thread-local variable.
};

// Zeroed, it has nothing. One Answer for each target follows it.
struct Results {
  enum Part : uint8_t { kNative, kPython };
  // The numbers below this one stand for a holder of that Holding::Type, with nothing more to say.
  static constexpr uint32_t kFirstHolder = format::Holding::kElsewhere + 1;
  static constexpr uint32_t kMaxHolders = 1 << 14;

  Answer* answers() { return reinterpret_cast<Answer*>(this + 1); }
  uint32_t Add(const Holder& holder) {
    if (kFirstHolder + added >= kMaxHolders) return format::Holding::kElsewhere;
    holders[kFirstHolder + added] = holder;
    return kFirstHolder + added++;
  }
  // The first problem of a part counts.
  void NoteProblem(Part part, std::string_view problem) {
    if (problems[part].view().empty()) problems[part].Assign(problem);
  }

  std::atomic<Part> running;
  std::atomic<bool> finished[2];
  std::atomic<bool> worth_repeating;
  format::FixedText<200> problems[2];
  uint32_t added;
  Holder holders[kMaxHolders];
};

}  // namespace cudaledger::preload::holders
