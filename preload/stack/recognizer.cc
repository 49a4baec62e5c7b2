// Adds stacks to a thread's tree of known ones, and keeps that tree safe to read and bounded.
#include "preload/stack/recognizer.h"

#include <algorithm>

#include "preload/guest/manners.h"

namespace cudaledger {
namespace {

// Past either, about 16 MiB in all, the thread starts afresh.
constexpr size_t kMostWords = size_t{1} << 19;
constexpr size_t kMostBranches = size_t{3} << 15;
// Without a stack limit, glibc says that the main thread's stack reaches down to the heap.
constexpr size_t kLargestTrustedStack = size_t{64} << 20;

}  // namespace

void Recognizer::Adopt() {
  const Undisturbed undisturbed;
  void* low = nullptr;
  size_t size = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  const uintptr_t trusted_size = std::min(size, kLargestTrustedStack);
  const uintptr_t trusted_low = reinterpret_cast<uintptr_t>(low) + size - trusted_size;
  if (trusted_low != stack_low_ || trusted_size != stack_size_) Forget(epoch_);
  stack_low_ = trusted_low;
  stack_size_ = trusted_size;
}

void Recognizer::Forget(uint64_t epoch) {
  if (epoch != epoch_) unwinder_.Forget();
  epoch_ = epoch;
  edges_.Clear();
  branches_.Truncate(0);
  words_.Truncate(0);
}

Recognizer::Memo* Recognizer::Remember(const Caller& caller, const Trace& trace, uint32_t stack,
                                       uint64_t shape) {
  unremembered_ = {stack, 0, {}, shape};
  if ((stack == 0 && shape == 0) || !trace.repeatable || miss_.edge.tag == 0 ||
      trace.words.size() < miss_.shared_words) {
    return &unremembered_;
  }
  const auto unsafe = [&](const StackWord& word) {
    if (word.address == reinterpret_cast<uintptr_t>(&frame_pointer_)) return false;
    return word.address < caller.stack_pointer || !OnOwnStack(word.address + sizeof word.value - 1);
  };
  if (OnOwnStack(caller.stack_pointer) && std::ranges::any_of(trace.words, unsafe)) return &unremembered_;

  Branch branch{static_cast<uint32_t>(words_.size()), 0, unremembered_};
  bool room = words_.size() + trace.words.size() <= kMostWords && branches_.size() < kMostBranches;
  for (const StackWord& word : trace.words.subspan(miss_.shared_words)) room = room && words_.Push(word);
  branch.end = static_cast<uint32_t>(words_.size());
  const auto number = static_cast<uint32_t>(branches_.size());
  if (room && branches_.Push(branch) && edges_.Set(miss_.edge, number)) return &branches_[number].memo;
  Forget(epoch_);
  return &unremembered_;
}

}  // namespace cudaledger
