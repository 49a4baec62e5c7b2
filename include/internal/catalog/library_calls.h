// The hooked calls of the libraries and the runtime. Their headers are not needed, since each argument is one
// word to a hook.
#pragma once

#include "catalog/kinds.h"

namespace cudaledger {

// It has no pointers, so that the table costs a program nothing until it is used.
struct LibraryCall {
  // What the call does with a handle of `kind`, which is in `argument` or is stored through it.
  enum Action : uint8_t {
    kCreates,
    kCreatesPerDevice,          // It fills an array. Its next arguments are a count and the devices.
    kCreatesBackendDescriptor,  // It owns things if the first argument asks for an execution plan.
    kCreatesLater,              // It may be stored after the call has returned.
    kCreatesSplit,              // The same, unless the second argument asks for none.
    kCreatesPart,               // It ends with its `parent`, and may be stored at the end of a group.
    kRegisters,                 // The argument itself becomes a handle.
    kReleases,
    kReleasesThroughPointer,
    kReleasesWithoutResult,
    kRuntimeRelease,  // It matters only if the runtime refuses it before it reaches the driver.
    kUses,            // The handle owns what is made inside the call.
    kCompletes,       // The same, and a failure is a failed create.
    kHandsOut,        // The memory that is allocated inside the call is the caller's.
    kFillsTable,      // With the calls of the same kind that have a slot.
    kStartsGroup,
    kEndsGroup,
    kPollsProgress,
  };
  static constexpr size_t kMaxWords = 28;
#ifdef __aarch64__
  static constexpr size_t kRegisterWords = 8;
#else
  static constexpr size_t kRegisterWords = 6;
#endif

  char name[56];
  char symbol[56];
  uint8_t words;  // Its arguments, less those of floating point.
  Action action;
  Kind kind;
  uint8_t argument;
  Kind parent = {};
  uint8_t parent_argument = 0;
  uint8_t slot = 0;  // In its library's table of functions, if it is no symbol.
  char release[16] = {};
  bool returns_pointer = false;
};

// The words of a call that has a large structure among its few arguments.
constexpr uint8_t WithStructure([[maybe_unused]] size_t arguments, [[maybe_unused]] size_t bytes) {
#ifdef __aarch64__
  return arguments;
#else
  return LibraryCall::kRegisterWords + bytes / sizeof(uintptr_t);
#endif
}

namespace library_calls {

using enum Kind;
#define HOOK_AS(call, label, count, does, type, at, ...) \
  {.name = #call,                                        \
   .symbol = #label,                                     \
   .words = count,                                       \
   .action = LibraryCall::does,                          \
   .kind = type,                                         \
   .argument = at,                                       \
   __VA_ARGS__},
#define TABLE_ENTRY(call, place, ...) HOOK_AS(call, call, __VA_ARGS__, .slot = place)
inline constexpr LibraryCall kAll[] = {
#include "catalog/rows.inc"
};

}  // namespace library_calls

inline constexpr const auto& kLibraryCalls = library_calls::kAll;

}  // namespace cudaledger
