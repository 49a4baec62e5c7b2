// Puts Python frames into a native stack in place of the interpreter's, and recognises the result again.
#pragma once

#include "preload/core/code_location_cache.h"
#include "preload/ledger/stacks.h"
#include "preload/unwind/stack_cache.h"

namespace cudaledger::preload::python {

// One for each thread.
class MixedStackBuilder {
 public:
  // Looks for an interpreter if one may have come or gone, and returns whether it has found a new one.
  // A stack can lead through one only once it is among the ledger's `modules`.
  bool Update(uint64_t epoch, uint32_t modules);
  const Interpreter& interpreter() const { return interpreter_; }

  // The interpreter's frames do not count towards the depth, so more are unwound.
  size_t NativeDepth(size_t depth) const;
  // Tells native stacks apart if Python frames may belong in them; else 0.
  uint64_t ShapeOf(const Trace& trace) const;

  // Reads the thread's Python frames. The entry is valid until the next call; null means: call Build.
  StackCache::CachedStack* Find(uint64_t shape, size_t depth, Strings& strings);
  StackCache::CachedStack* Build(const Trace& trace, size_t depth, Stacks& stacks, uint64_t epoch);
  void Forget() {
    by_frames_.Clear();
    by_lines_.Clear();
    locations_.Forget();
  }

 private:
  struct Found {
    format::PythonLocation place;
    uintptr_t anchor;
  };

  StackCache::CachedStack* FindByLines(size_t depth, Strings& strings);
  StackCache::CachedStack* Remember(uint32_t stack);
  size_t Merge(const Trace& trace, Stacks& stacks, uint64_t epoch);
  size_t Shorten(size_t count, size_t depth);

  Interpreter interpreter_;
  bool ever_found_ = false;
  uint64_t epoch_ = 0;
  uint32_t modules_ = 0;

  SafeMemory memory_;
  FrameWalker walker_;
  CodeLocationCache locations_;

  // What Find read.
  WideKey frames_key_{};
  WideKey lines_key_{};
  size_t found_count_ = 0;
  Found found_[kMaxFrames + kMaxFrames / kOuterShare];

  // The first is quick to search, but its entries last only for one CodeEpoch.
  FlatMap<WideKey, StackCache::CachedStack> by_frames_;
  FlatMap<WideKey, uint32_t> by_lines_;
  StackCache::CachedStack uncached_{};
  format::Frame merged_[2 * kMaxFrames + kMaxFrames / kOuterShare];
};

}  // namespace cudaledger::preload::python
