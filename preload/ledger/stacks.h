// The ledger's call stacks, kept as a prefix tree.
#pragma once

#include "preload/ledger/modules.h"
#include "preload/unwind/unwinder.h"

namespace cudaledger::preload {

class Stacks {
 public:
  Stacks(LedgerFile& file, Modules& modules) : file_(file), modules_(modules), frames_(file) {}

  // 0 if there is no room. Calls the loader, so no lock may be held.
  format::StackId Intern(const Trace& trace, size_t depth, uint64_t epoch);
  // The same for frames, innermost first, that are not linked yet.
  format::StackId Intern(std::span<const format::Frame> frames);
  // `inner` as if `outer` had called it. Gives `inner` if there is no room.
  format::StackId Join(format::StackId inner, format::StackId outer);
  format::Frame At(uintptr_t address, uint64_t epoch);

  const format::Frame& operator[](format::StackId stack) const { return frames_[stack]; }

  // The innermost frame that two stacks share. Along one stack, deeper frames have higher numbers.
  format::StackId Shared(format::StackId a, format::StackId b) const {
    while (a != b) (a > b ? a : b) = frames_[std::max(a, b)].caller;
    return a;
  }

 private:
  format::StackId Child(format::StackId caller, format::Frame frame);

  LedgerFile& file_;
  Modules& modules_;
  Table<format::Frame, format::StackId> frames_;
  Lock lock_;
  FlatMap<WideKey, format::StackId> children_;
  FlatMap<Key, format::StackId> joined_;
};

}  // namespace cudaledger::preload
