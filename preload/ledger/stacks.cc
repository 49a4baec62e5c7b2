// Adds a stack to the prefix tree, from its outermost frame inwards.
#include "preload/ledger/stacks.h"

namespace cudaledger {

format::StackId Stacks::Intern(const Trace& trace, uint64_t epoch) {
  format::StackId stack = 0;
  for (size_t i = trace.addresses.size(); i-- > 0;) {
    const Modules::Place place = modules_.Locate(trace.addresses[i], epoch);
    const uint32_t flags = stack == 0 && trace.cut ? uint32_t{format::Frame::kCallersCut} : 0;
    const WideKey key{place.offset, uint64_t{stack} << 32 | place.module, flags + 1};
    const Locked locked(lock_);
    if (const format::StackId* known = children_.Find(key)) {
      stack = *known;
      continue;
    }
    stack = frames_.Add({0, stack, place.module, flags, place.offset});
    if (stack == 0) return 0;
    if (!children_.Set(key, stack)) file_.NoteGap(format::Gap::kOutOfMemory);
  }
  return stack;
}

}  // namespace cudaledger
