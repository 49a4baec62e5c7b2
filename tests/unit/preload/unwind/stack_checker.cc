// Compares cached stacks and fresh unwinds with libgcc's backtrace.
#include "tests/unit/preload/unwind/stack_checker.h"

#include <unwind.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "preload/elf/object_list.h"

namespace cudaledger::preload::unwind_test {
namespace {

thread_local StackChecker* current = nullptr;

Addresses Backtrace(const Caller& caller) {
  Addresses addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& addresses = *static_cast<Addresses*>(argument);
        int interrupted = 0;
        const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
        const uintptr_t address = interrupted != 0 ? pc : pc - 1;
        if (pc == 0) return _URC_END_OF_STACK;
        addresses.push_back(address);
        return _URC_NO_REASON;
      },
      &addresses);
  addresses.erase(addresses.begin(), std::ranges::find(addresses, caller.return_address - 1));
  return addresses;
}

void Print(const char* title, const Addresses& addresses) {
  std::fprintf(stderr, "%s, %zu frames:\n", title, addresses.size());
  for (const uintptr_t address : addresses) {
    const LoadedObject object = ObjectAt(reinterpret_cast<void*>(address));
    std::fprintf(stderr, "  %s+0x%" PRIxPTR "\n", object.name, address - object.bias);
  }
}

void RequireEqual(const Addresses& found, const Addresses& wanted, const char* what) {
  if (found == wanted) return;
  Print("found", found);
  Print("wanted", wanted);
  Require(false, what);
}

Addresses FirstOf(Addresses addresses, size_t count) {
  addresses.resize(std::min(count, addresses.size()));
  return addresses;
}

}  // namespace

void Require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "Not true: %s\n", what);
  std::_Exit(1);
}

StackChecker::StackChecker(const Options& options) : options_(options) { recognizer_->Adopt(); }

void StackChecker::Check(std::vector<FrameSpec> frames) {
  current = this;
  frames_ = std::move(frames);
  frames_.push_back({Hook});
  // Volatile, so that the loop is not unrolled into two call sites.
  const volatile int rounds = 2;
  for (int round = 0; round < rounds; ++round) frames_[0].function(frames_.data());
  // Where the frame pointer holds ordinary data, no two runs need be alike.
  if (options_.beyond_libgcc == BeyondLibgcc::kAnything) return;
  Require(cache_hit_ == options_.expect_cache_hit, "a repeated stack is a cache hit if libunwind is loaded");
}

int StackChecker::Hook(FrameSpec* frame) {
  frame->return_address = __builtin_return_address(0);
  current->CheckCurrentStack(CUDALEDGER_CALLER());
  return 0;
}

void StackChecker::CheckCurrentStack(const Caller& caller) {
  const StackCache::CachedStack* cached = recognizer_->Find(caller, UnloadEpoch::Get());
  cache_hit_ = cached != nullptr;
  const Trace trace = recognizer_->Unwind(caller, options_.depth);
  Stack fresh{{trace.addresses.begin(), trace.addresses.end()}, trace.cut};
  Compare(fresh, caller);
  if (cache_hit_) {
    const Stack& known = known_.at(cached->stack - 1);
    RequireEqual(known.addresses, fresh.addresses, "the cached stack is the real one");
    Require(known.cut == fresh.cut, "the cached stack is cut if the real one is");
    return;
  }
  cut_stacks_ += fresh.cut ? 1 : 0;
  known_.push_back(std::move(fresh));
  recognizer_->Remember(caller, trace, static_cast<uint32_t>(known_.size()));
}

void StackChecker::Compare(const Stack& found, const Caller& caller) const {
  const Addresses wanted = Backtrace(caller);
  if (options_.beyond_libgcc == BeyondLibgcc::kNothing) {
    RequireEqual(found.addresses, FirstOf(wanted, options_.depth), "the stack equals libgcc's");
    Require(found.cut == (wanted.size() > options_.depth), "the stack is cut if it is too deep");
    return;
  }
  RequireEqual(FirstOf(found.addresses, wanted.size()), wanted, "the stack begins as libgcc's");
  if (options_.beyond_libgcc == BeyondLibgcc::kAnything) return;
  Addresses written;
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    written.push_back(processor::PlainAddress(reinterpret_cast<uintptr_t>(frame->return_address)) - 1);
  }
  RequireEqual(FirstOf(found.addresses, written.size()), written, "the stack has every frame");
}

}  // namespace cudaledger::preload::unwind_test
