// Builds a stack from FrameSpecs, and checks at its innermost frame what the preload would record.
#pragma once

#include <cstdint>
#include <vector>

#include "preload/unwind/stack_cache.h"
#include "tests/unit/preload/unwind/frame_spec.h"

namespace cudaledger::preload::unwind_test {

using Addresses = std::vector<uintptr_t>;

// Ends the test unless `holds`.
void Require(bool holds, const char* what);

// One for each thread.
class StackChecker {
 public:
  // What the unwinder must make of the frames past the point where libgcc stops.
  enum class BeyondLibgcc { kNothing, kEveryFrame, kAnything };

  struct Options {
    size_t depth = 128;
    BeyondLibgcc beyond_libgcc = BeyondLibgcc::kNothing;
    bool expect_cache_hit = true;
  };

  explicit StackChecker(const Options& options);

  // Calls through the frames twice. Both stacks must be right, and the second must be a cache hit.
  void Check(std::vector<FrameSpec> frames);

  size_t distinct_stacks() const { return known_.size(); }
  size_t cut_stacks() const { return cut_stacks_; }

 private:
  struct Stack {
    Addresses addresses;
    bool cut;
    bool operator==(const Stack&) const = default;
  };

  static int Hook(FrameSpec* frame);
  void CheckCurrentStack(const Caller& caller);
  void Compare(const Stack& found, const Caller& caller) const;

  Options options_;
  StackCache* recognizer_ = NewPrivate<StackCache>();
  std::vector<FrameSpec> frames_;
  std::vector<Stack> known_;
  size_t cut_stacks_ = 0;
  bool cache_hit_ = false;
};

}  // namespace cudaledger::preload::unwind_test
