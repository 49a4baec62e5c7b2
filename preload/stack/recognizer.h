// Recognises a stack by the words that unwinding it once had to read.
#pragma once

#include <cstdint>

#include "preload/guest/flat_map.h"
#include "preload/stack/unwinder.h"

namespace cudaledger {

// Unwinding is deterministic: two stacks that agree in their first n words read word n + 1 at the same
// address. So known stacks form a tree that branches where they first differ, and one pass over the
// words finds the only candidate, however many are known. One for each thread.
class Recognizer {
 public:
  // What the ledger remembers about a stack.
  struct Memo {
    uint32_t stack;
    uint32_t site;
    WideKey site_key;
    // If not 0, the stack also depends on the thread's Python frames, and this stands for its native part.
    uint64_t shape = 0;
  };

  // Call on the thread itself, before it uses the recognizer.
  void Adopt();

  // The memo is valid until the next call. Null means: call Unwind, then Remember.
  Memo* Find(const Caller& caller, uint64_t epoch) {
    if (epoch != epoch_) Forget(epoch);
    frame_pointer_ = caller.frame_pointer;
    miss_ = {{caller.stack_pointer, caller.return_address, kRoot}, 0};
    if (OnOwnStack(caller.stack_pointer)) return Match([](uintptr_t) { return true; });
    // A stack that the program made may since have been unmapped in part.
    return Match([probe = PageProbe()](uintptr_t address) mutable { return probe.Readable(address); });
  }

  Trace Unwind(const Caller& caller, size_t depth) {
    return unwinder_.Unwind(caller, &frame_pointer_, depth);
  }
  Memo* Remember(const Caller& caller, const Trace& trace, uint32_t stack, uint64_t shape = 0);

 private:
  static constexpr uint32_t kRoot = UINT32_MAX;

  // Holds the words of one stack that follow the point where it branches off.
  struct Branch {
    uint32_t begin;
    uint32_t end;
    Memo memo;
  };
  struct Miss {
    WideKey edge;  // Its tag is 0 if nothing can be added.
    size_t shared_words;
  };

  bool OnOwnStack(uintptr_t address) const { return address - stack_low_ < stack_size_; }
  void Forget(uint64_t epoch);

  template <class Readable>
  Memo* Match(Readable readable) {
    while (const uint32_t* number = edges_.Find(miss_.edge)) {
      Branch& branch = branches_[*number];
      const StackWord* word = words_.begin() + branch.begin;
      const StackWord* const end = words_.begin() + branch.end;
      uintptr_t value = 0;
      for (; word != end; ++word) {
        if (!readable(word->address)) {
          miss_.edge.tag = 0;
          return nullptr;
        }
        value = Peek(word->address);
        if (value != word->value) break;
      }
      if (word == end) return &branch.memo;
      const auto position = static_cast<uint64_t>(word - words_.begin());
      miss_ = {{value, position}, miss_.shared_words + (position - branch.begin) + 1};
    }
    return nullptr;
  }

  uint64_t epoch_ = 0;
  uintptr_t stack_low_ = 0;
  uintptr_t stack_size_ = 0;
  uintptr_t frame_pointer_ = 0;
  Miss miss_{};
  FlatMap<WideKey, uint32_t> edges_;
  PrivateVector<Branch> branches_;
  PrivateVector<StackWord> words_;
  Memo unremembered_{};
  Unwinder unwinder_;
};

}  // namespace cudaledger
