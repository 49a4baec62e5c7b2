// Adds a stack to the prefix tree, from its outermost frame inwards.
#include "preload/ledger/stacks.h"

namespace cudaledger::preload {

format::Frame Stacks::At(uintptr_t address, uint64_t epoch) {
  const Modules::Place place = modules_.Locate(address, epoch);
  return {0, {}, place.module, 0, place.offset};
}

format::StackId Stacks::Child(format::StackId caller, format::Frame frame) {
  frame.checksum = 0;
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

format::StackId Stacks::Join(format::StackId inner, format::StackId outer) {
  // A forked child may have been left with a number from its parent's ledger.
  if (outer == 0 || outer >= frames_.end()) return inner;
  const Key key{uint64_t{inner} << 32 | outer};
  if (const LockGuard locked(lock_); locked) {
    if (const format::StackId* known = joined_.Find(key)) return *known;
  }
  format::StackId chain[kMaxFrames];
  size_t count = 0;
  for (format::StackId at = inner; at != 0 && count < kMaxFrames; at = frames_[at].caller)
    chain[count++] = at;
  format::StackId stack = outer;
  while (count != 0 && stack != 0) stack = Child(stack, frames_[chain[--count]]);
  if (stack == 0) return inner;
  if (const LockGuard locked(lock_); locked) joined_.Set(key, stack);
  return stack;
}

}  // namespace cudaledger::preload
