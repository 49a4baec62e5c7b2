// Recognises a stack by the words that unwinding it once had to read.
#pragma once

#include <cstdint>

#include "preload/base/flat_map.h"
#include "preload/unwind/unwinder.h"

namespace cudaledger::preload {

// Unwinding is deterministic: two stacks that agree in their first n words read word n + 1 at the same
// address. So known stacks form a tree that branches where they first differ, and one pass over the
// words finds the only candidate, however many are known. One for each thread.
class StackCache {
 public:
  // What the ledger remembers about a stack.
  struct CachedStack {
    uint32_t stack;
    uint32_t site;
    WideKey site_key;
    // If not 0, the stack also depends on the thread's Python frames, and this stands for its native part.
    uint64_t shape = 0;
  };

  // Call on the thread itself, before it uses the cache.
  void Adopt();
  // The same without asking the C library, given a cache that the thread has adopted.
  void AdoptLike(const StackCache& other) {
    if (other.stack_low_ != stack_low_ || other.stack_size_ != stack_size_) [[unlikely]]
      SetStack(other.stack_low_, other.stack_size_);
  }

  // The entry is valid until the next call. Null means: call Unwind, then Remember.
  CachedStack* Find(const Caller& caller, uint64_t epoch);

  Trace Unwind(const Caller& caller, size_t depth) {
    return unwinder_.Unwind(caller, &frame_pointer_, depth);
  }
  CachedStack* Remember(const Caller& caller, const Trace& trace, uint32_t stack, uint64_t shape = 0);
  void Forget(uint64_t epoch);

 private:
  static constexpr uint32_t kRoot = UINT32_MAX;

  // Holds the words of one stack that follow the point where it branches off. At `end` is a word that
  // never matches.
  struct Branch {
    uint32_t begin;
    uint32_t end;
    CachedStack cached;
  };
  struct Miss {
    WideKey edge;  // Its tag is 0 if nothing can be added.
    size_t shared_words;
  };

  struct Shortcut {
    const StackWord* begin;
    const StackWord* end;
    Branch* branch;
  };
  // For a caller on the thread's own stack: its first branch, and the one that it last turned into from
  // there.
  struct Root {
    uintptr_t stack_pointer;
    uintptr_t return_address;
    Shortcut first;
    const StackWord* fork = nullptr;
    uintptr_t value_at_fork = 0;
    Shortcut second = {};
  };

  bool OnOwnStack(uintptr_t address) const { return address - stack_low_ < stack_size_; }
  void SetStack(uintptr_t low, uintptr_t size);
  bool Store(std::span<const StackWord> words, Branch& branch);
  Root& RootOf(const Caller& caller);
  CachedStack* FindFromRoot(const Caller& caller, uint64_t epoch);
  CachedStack* FindPastRoot(Root& root, const StackWord* differing);
  Shortcut ShortcutTo(uint32_t number);
  Miss Leaving(const Shortcut& from, const StackWord* differing, size_t words_before) const;
  template <class Comparer>
  CachedStack* Match(Miss miss, Comparer first_difference);

  uint64_t epoch_ = 0;
  uintptr_t stack_low_ = 0;
  uintptr_t stack_size_ = 0;
  uintptr_t frame_pointer_ = 0;
  Miss miss_{};
  Root roots_[128] = {};
  FlatMap<WideKey, uint32_t> edges_;
  PrivateVector<Branch> branches_;
  PrivateVector<StackWord> words_;
  // By their hash: where runs of words begin. Stacks that differ only near the top share the rest.
  FlatMap<Key, uint32_t> runs_;
  uint32_t highest_stack_ = 0;
  CachedStack uncached_{};
  Unwinder unwinder_;
};

}  // namespace cudaledger::preload
