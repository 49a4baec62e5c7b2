// What is known about a hooked function, and about one call to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "catalog/library_calls.h"
#include "preload/core/call.h"

namespace cudaledger::preload {

// What a look-up hands out is one of a few wrappers, each standing for one real function and one lookup
// method.
struct Binding {
  static constexpr int kLookupShift = 56;
  static constexpr int kStartupShift = 58;
  // Set while `library` may still be that of an earlier function.
  static constexpr uint64_t kUnfinished = uint64_t{1} << 59;
  std::atomic<uint64_t> function_and_lookup{0};
  std::atomic<uint32_t> library{0};
};
inline constexpr int kBindings = 8;

struct Hook : Api {
  const char* symbol;
  bool per_thread;  // The null stream is the thread's own.
  void* (*wrapper)(const Hook& hook, int binding);
  Binding bindings[kBindings] = {};
};

// Defined with the wrappers, which the catalog generates.
std::span<Hook* const> DriverHooks();
Hook& LibraryHook(const LibraryCall& row);

struct HookedCall : Call {
  void* real_function;
};

inline const Hook& HookOf(const Call& call) { return static_cast<const Hook&>(call.api); }

}  // namespace cudaledger::preload
