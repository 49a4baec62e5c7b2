// Adds a stack to the prefix tree, from its outermost frame inwards.
#include "preload/ledger/stacks.h"

namespace cudaledger::preload {

format::Frame Stacks::At(uintptr_t address, uint64_t epoch) {
  const Modules::Place place = modules_.Locate(address, epoch);
  return {0, {}, place.module, 0, place.offset};
}

format::StackId Stacks::Child(format::StackId caller, format::Frame frame) {
  frame.caller = caller;
  const WideKey key{frame.offset, uint64_t{caller} << 32 | frame.module, frame.flags + 1};
  const LockGuard locked(lock_);
  if (!locked) return {};
  if (const format::StackId* known = children_.Find(key)) return *known;
  const format::StackId stack = frames_.Add(frame);
  if (stack != 0 && !children_.Set(key, stack)) file_.NoteGap(format::TrackingGap::kOutOfMemory);
  return stack;
}

format::StackId Stacks::Intern(const Trace& trace, size_t depth, uint64_t epoch) {
  const bool cut = trace.cut || trace.addresses.size() > depth;
  format::StackId stack = {};
  for (size_t i = std::min(trace.addresses.size(), depth); i-- > 0;) {
    format::Frame frame = At(trace.addresses[i], epoch);
    if (stack == 0 && cut) frame.flags = format::Frame::kCallersCut;
    stack = Child(stack, frame);
    if (stack == 0) return {};
  }
  return stack;
}

format::StackId Stacks::Intern(std::span<const format::Frame> frames) {
  format::StackId stack = {};
  for (size_t i = frames.size(); i-- > 0;) {
    stack = Child(stack, frames[i]);
    if (stack == 0) return {};
  }
  return stack;
}

}  // namespace cudaledger::preload
