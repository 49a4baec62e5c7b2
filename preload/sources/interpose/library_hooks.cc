// The one function behind every hook of a library's call, and the hooks themselves.
#include <bit>

#include "preload/sources/interpose/actions/library_actions.h"
#include "preload/sources/interpose/library_stubs.h"
#include "preload/sources/interpose/wrappers.h"

// Those of each row in turn.
extern "C" __attribute__((visibility("hidden"))) char cudaledger_library_wrappers[];

namespace cudaledger::preload {
namespace {

static_assert(CUDALEDGER_EXPORTED == kBindings);
static_assert(std::ranges::all_of(kLibraryCalls, [](const LibraryCall& row) {
  return row.words <= LibraryCall::kMaxWords && (row.slot != 0 || MayBeHooked(row.symbol));
}));

// Filled when first used, so that a program without CUDA does not have to relocate them.
constinit Hook library_hooks[std::size(kLibraryCalls)] = {};

void* LibraryWrapper(const Hook& hook, int binding) {
  return &cudaledger_library_wrappers[((&hook - library_hooks) * kBindings + binding) *
                                      CUDALEDGER_WRAPPER_SIZE];
}

}  // namespace

Hook& LibraryHook(const LibraryCall& row) {
  Hook& hook = library_hooks[&row - kLibraryCalls];
  // Threads that race here store the same values.
  if (__atomic_load_n(&hook.symbol, __ATOMIC_ACQUIRE) == nullptr) [[unlikely]] {
    Api::Family family = row.action == LibraryCall::kRuntimeRelease ? Api::kRuntime : Api::kLibrary;
    __atomic_store(&hook.family, &family, __ATOMIC_RELAXED);
    __atomic_store_n(&hook.name, &row.name[0], __ATOMIC_RELAXED);
    __atomic_store_n(&hook.wrapper, &LibraryWrapper, __ATOMIC_RELAXED);
    __atomic_store_n(&hook.symbol, &row.symbol[0], __ATOMIC_RELEASE);
  }
  return hook;
}

// A stub jumps here, so the return address and the arguments on the stack are the program's.
extern "C" uintptr_t CudaledgerLibraryHook(uintptr_t w0, uintptr_t w1, uintptr_t w2, uintptr_t w3,
                                           uintptr_t w4, uintptr_t w5,
#ifdef __aarch64__
                                           uintptr_t w6, uintptr_t w7,
#endif
                                           double f0, double f1, double f2, double f3, double, double,
                                           double version_bits, double number_bits) {
  const Caller caller = CUDALEDGER_CALLER();
  const auto number = std::bit_cast<uint64_t>(number_bits);
  const LibraryCall& row = kLibraryCalls[number / CUDALEDGER_STUBS_PER_ROW];
  const Hook& hook = LibraryHook(row);
  const Arguments arguments{row,
                            {w0, w1, w2, w3, w4, w5,
#ifdef __aarch64__
                             w6, w7
#endif
                            },
                            reinterpret_cast<const uintptr_t*>(caller.stack_pointer),
                            {f0, f1, f2, f3}};
  if (const auto binding = static_cast<int>(number % CUDALEDGER_STUBS_PER_ROW);
      binding != CUDALEDGER_EXPORTED)
    return RunLibraryCall(CallThrough(hook, binding, caller), arguments);
  const RealFunction target =
      NextDefinition(row.symbol, std::bit_cast<const char*>(version_bits), caller.return_address);
  if (target.function == nullptr) return row.returns_pointer ? 0 : kNoRealFunction;
  return RunLibraryCall({{hook, caller, target.library}, target.function}, arguments);
}

}  // namespace cudaledger::preload
