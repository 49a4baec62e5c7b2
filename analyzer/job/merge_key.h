// When things of two processes count as the same, and when one is far more than the other.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// What is compared of one finding, error or other item.
struct MergeKey {
  uint64_t subject = 0;                    // What it is, apart from where.
  const AttributedStack* stack = nullptr;  // May be null.
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool growing = false;
  bool rose = false;
  uint64_t lost = 0;

  bool HasLine() const {
    return stack != nullptr && stack->Blamed() != nullptr && stack->Blamed()->line != 0;
  }
  // Equal for one subject at one line, on any device and wherever the program is installed.
  uint64_t Key() const;
  // Equal for one subject and stack of one build, whether or not its symbols were found.
  uint64_t StackKey() const;
};

MergeKey MergeKeyOf(const Process& process, const Finding& finding);
MergeKey MergeKeyOf(const Process& process, const Error& error);
MergeKey MergeKeyOf(const Process& process, const Context& context);
MergeKey MergeKeyOf(const Process& process, const TrackingGap& gap);
MergeKey MergeKeyOf(const Process& process, const std::string& note);

bool IsFarMore(const MergeKey& some, uint64_t usual_count, uint64_t usual_bytes);

}  // namespace cudaledger::analyzer
