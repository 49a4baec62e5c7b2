// Searches a thread's tree of known stacks, adds to it, and keeps that tree safe to read and bounded.
#include "preload/unwind/stack_cache.h"

#include <algorithm>

#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {
namespace {

// Past either, about 16 MiB in all, the thread starts afresh: alloca can give one stack any number of forms.
// Both grow with the ledger's frames, so that stacks which really differ are never too many.
constexpr size_t kMaxWords = size_t{1} << 19;
constexpr size_t kMaxBranches = size_t{3} << 15;
constexpr size_t kWordsPerFrame = 16;
constexpr size_t kMinSharedRun = 4;
// Without a stack limit, glibc says that the main thread's stack reaches down to the heap.
constexpr size_t kMaxTrustedStack = size_t{64} << 20;

constexpr uintptr_t kZero = 0;

// The run's last word ends the loop, so that no step has to look for the end.
[[gnu::always_inline]] inline const StackWord* FirstDifference(const StackWord* word) {
  for (;; word += 8) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      if (Peek(word[i].address) != word[i].value) [[unlikely]]
        return word + i;
    }
  }
}

constexpr auto kOnOwnStack = [](const StackWord* begin, const StackWord*) { return FirstDifference(begin); };

}  // namespace

void StackCache::Adopt() {
  const ScopedBlockSignals blocked;
  void* low = nullptr;
  size_t size = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  const uintptr_t trusted_size = std::min(size, kMaxTrustedStack);
  SetStack(reinterpret_cast<uintptr_t>(low) + size - trusted_size, trusted_size);
}

void StackCache::SetStack(uintptr_t low, uintptr_t size) {
  if (low != stack_low_ || size != stack_size_) Forget(epoch_);
  stack_low_ = low;
  stack_size_ = size;
}

void StackCache::Forget(uint64_t epoch) {
  if (epoch != epoch_) unwinder_.Forget();
  epoch_ = epoch;
  std::ranges::fill(roots_, Root{});
  edges_.Clear();
  runs_.Clear();
  branches_.Truncate(0);
  words_.Truncate(0);
}

inline StackCache::Root& StackCache::RootOf(const Caller& caller) {
  return roots_[(caller.stack_pointer ^ caller.return_address) * format::kMultiplier >> 57];
}

inline StackCache::Shortcut StackCache::ShortcutTo(uint32_t number) {
  Branch& branch = branches_[number];
  return {words_.begin() + branch.begin, words_.begin() + branch.end, &branch};
}

inline StackCache::Miss StackCache::Leaving(const Shortcut& from, const StackWord* differing,
                                            size_t words_before) const {
  const auto number = static_cast<uint64_t>(from.branch - branches_.begin());
  const auto alike = static_cast<uint64_t>(differing - from.begin);
  return {{Peek(differing->address), number << 32 | alike}, words_before + alike + 1};
}

// `first_difference` gives null for a word that cannot be read.
template <class Comparer>
StackCache::CachedStack* StackCache::Match(Miss miss, Comparer first_difference) {
  while (const uint32_t* number = edges_.Find(miss.edge)) {
    const Shortcut next = ShortcutTo(*number);
    const StackWord* const word = first_difference(next.begin, next.end);
    if (word == next.end) return &next.branch->cached;
    if (word == nullptr) {
      miss.edge.tag = 0;
      break;
    }
    miss = Leaving(next, word, miss.shared_words);
  }
  miss_ = miss;
  return nullptr;
}

StackCache::CachedStack* StackCache::Find(const Caller& caller, uint64_t epoch) {
  frame_pointer_ = caller.frame_pointer;
  Root& root = RootOf(caller);
  if (root.stack_pointer != caller.stack_pointer || root.return_address != caller.return_address ||
      epoch != epoch_) [[unlikely]]
    return FindFromRoot(caller, epoch);
  const StackWord* const word = FirstDifference(root.first.begin);
  return word == root.first.end ? &root.first.branch->cached : FindPastRoot(root, word);
}

[[gnu::noinline]] StackCache::CachedStack* StackCache::FindPastRoot(Root& root, const StackWord* differing) {
  if (root.fork != differing || root.value_at_fork != Peek(differing->address)) {
    const Miss miss = Leaving(root.first, differing, 0);
    const uint32_t* number = edges_.Find(miss.edge);
    if (number == nullptr) {
      miss_ = miss;
      return nullptr;
    }
    root.fork = differing;
    root.value_at_fork = miss.edge.word;
    root.second = ShortcutTo(*number);
  }
  const StackWord* const word = FirstDifference(root.second.begin);
  if (word == root.second.end) return &root.second.branch->cached;
  return Match(Leaving(root.second, word, static_cast<size_t>(differing - root.first.begin) + 1),
               kOnOwnStack);
}

[[gnu::noinline]] StackCache::CachedStack* StackCache::FindFromRoot(const Caller& caller, uint64_t epoch) {
  if (epoch != epoch_) Forget(epoch);
  const Miss start{{caller.stack_pointer, caller.return_address, kRoot}, 0};
  if (!OnOwnStack(caller.stack_pointer)) {
    // A stack that the program made may since have been unmapped in part.
    PageProbe probe;
    return Match(start, [&](const StackWord* word, const StackWord* end) -> const StackWord* {
      for (; word != end; ++word) {
        if (!probe.Readable(word->address)) return nullptr;
        if (Peek(word->address) != word->value) break;
      }
      return word;
    });
  }
  if (const uint32_t* number = edges_.Find(start.edge))
    RootOf(caller) = {caller.stack_pointer, caller.return_address, ShortcutTo(*number)};
  return Match(start, kOnOwnStack);
}

bool StackCache::Store(std::span<const StackWord> words, Branch& branch) {
  Key run{0, static_cast<uint32_t>(words.size())};
  const bool shareable = words.size() >= kMinSharedRun;
  if (shareable) {
    for (const StackWord& word : words) run.word = format::Mix(run.word + word.address, word.value);
    const uint32_t* known = runs_.Find(run);
    if (known != nullptr && std::memcmp(&words_[*known], words.data(), words.size_bytes()) == 0) {
      branch.begin = *known;
      branch.end = *known + run.tag;
      return true;
    }
  }
  const size_t most = std::min<size_t>(kMaxWords + kWordsPerFrame * highest_stack_, INT32_MAX);
  if (words_.size() + words.size() > most) return false;
  branch.begin = static_cast<uint32_t>(words_.size());
  branch.end = branch.begin + run.tag;
  if (!std::ranges::all_of(words, [&](const StackWord& word) { return words_.Push(word); })) return false;
  if (!words_.Push({reinterpret_cast<uintptr_t>(&kZero), 1})) return false;
  return !shareable || runs_.Set(run, branch.begin);
}

StackCache::CachedStack* StackCache::Remember(const Caller& caller, const Trace& trace, uint32_t stack,
                                              uint64_t shape) {
  uncached_ = {stack, 0, {}, shape};
  if ((stack == 0 && shape == 0) || !trace.repeatable || miss_.edge.tag == 0 ||
      trace.words.size() < miss_.shared_words) {
    return &uncached_;
  }
  const auto unsafe = [&](const StackWord& word) {
    if (word.address == reinterpret_cast<uintptr_t>(&frame_pointer_)) return false;
    return word.address < caller.stack_pointer || !OnOwnStack(word.address + sizeof word.value - 1);
  };
  if (OnOwnStack(caller.stack_pointer) && std::ranges::any_of(trace.words, unsafe)) return &uncached_;

  highest_stack_ = std::max(highest_stack_, stack);
  const auto storage = std::pair(words_.begin(), branches_.begin());
  Branch branch{0, 0, uncached_};
  const bool room = branches_.size() < kMaxBranches + highest_stack_ &&
                    Store(trace.words.subspan(miss_.shared_words), branch);
  const auto number = static_cast<uint32_t>(branches_.size());
  if (!room || !branches_.Push(branch) || !edges_.Set(miss_.edge, number)) {
    Forget(epoch_);
    return &uncached_;
  }
  if (storage != std::pair(words_.begin(), branches_.begin())) std::ranges::fill(roots_, Root{});
  return &branches_[number].cached;
}

}  // namespace cudaledger::preload
