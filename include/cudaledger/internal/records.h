// The records of a ledger's tables. Fields are only ever appended, to the sealed part or the counters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cudaledger/internal/integrity.h"

namespace cudaledger::format {

using StringId = uint32_t;
using StackId = uint32_t;  // The number of the stack's innermost frame.
using SiteId = uint32_t;

// Something known about the process. A key may repeat.
struct Fact {
  static constexpr char kTable[] = "facts";
  uint32_t seal;
  StringId key;
  StringId value;
  uint32_t unused;
};
inline constexpr char kFactCommand[] = "command";  // The arguments, each ended by a zero byte.
inline constexpr char kFactUnwinder[] = "unwinder";
inline constexpr char kFactInitError[] = "init_error";
inline constexpr char kFactUnreadPython[] = "unread_python";  // Such as "free-threaded Python 3.14".
inline constexpr char kFactOutsideLibrary[] = "outside_library";
inline constexpr char kFactHeapInterval[] = "heap_interval";  // Only if the host heap is sampled.
inline constexpr char kFactHeapAllocator[] = "heap_allocator";
inline constexpr char kFactHeapForked[] = "heap_forked";    // It forked while its heap was sampled.
inline constexpr char kFactHeapProblem[] = "heap_problem";  // Why it is not, although that was asked for.

struct Module {
  static constexpr char kTable[] = "modules";
  enum Flags : uint32_t { kProgram = 1, kPreload = 2 };
  uint32_t seal;
  StringId path;
  StringId build_id;  // In hexadecimal. Without one, the next two identify the file.
  uint32_t flags;
  uint64_t file_size;
  uint64_t file_mtime_ns;
};

// A node of the prefix tree of call stacks. `caller` is always a lower number.
struct Frame {
  static constexpr char kTable[] = "frames";
  // After kCallersCut, frames are missing; the outermost of a Python stack may still follow.
  enum Flags : uint32_t { kCallersCut = 1, kPython = 2 };
  bool IsPython() const { return (flags & kPython) != 0; }

  uint32_t seal;
  StackId caller;
  uint32_t module;  // 0 for generated code, and for Python.
  uint32_t flags;
  uint64_t offset;  // An address inside the calling instruction, as the module's file numbers it.
};

// What a Frame with the flag kPython holds in its offset, and above the eight bits of its flags.
struct PythonPlace {
  static constexpr uint32_t kLastLine = UINT32_MAX >> 8;

  static PythonPlace Of(const Frame& frame) {
    return {static_cast<StringId>(frame.offset >> 32), static_cast<StringId>(frame.offset), frame.flags >> 8};
  }
  Frame AsFrame() const { return {0, 0, 0, line << 8 | Frame::kPython, uint64_t{file} << 32 | function}; }

  StringId file;
  StringId function;
  uint32_t line;
};

// How the caller came by the function's address.
enum class Door : uint8_t { kExport, kDlsym, kResolver, kRuntime };

// One call, made from one stack, that creates one kind of resource on one device.
struct Site {
  static constexpr char kTable[] = "sites";
  enum Flags : uint8_t { kOwned = 1, kKept = 2, kLaunched = 4 };
  uint32_t seal;
  StackId stack;
  StringId kind;
  StringId api;
  // With kKept, the StringId of the program's reason instead. With kLaunched, the stack that launched the
  // graph to which `stack` added the allocation.
  StackId owner_stack;
  int16_t device;  // -1 for none.
  Door door;
  uint8_t flags;
  struct Counters {
    Counter made;
    Counter gone;  // Released or reclaimed.
    Counter live_bytes;
    Counter reclaimed;
    Counter reclaimed_bytes;
    Counter unrecorded;  // Made when there was no room; not part of `made`.
  } counters;
};

// What one thread made and released of a busy site's handles, beyond the site's own counters.
struct Tally {
  static constexpr char kTable[] = "tallies";
  uint32_t seal;
  SiteId site;
  // A thread may release what others made, so these mean something only in their sum.
  struct Counters {
    void CountMade(uint64_t bytes) {
      made.IncrementAlone();
      if (bytes != 0) live_bytes.AddAlone(bytes);
    }
    void CountGone(uint64_t bytes) {
      gone.IncrementAlone();
      if (bytes != 0) live_bytes.AddAlone(0 - bytes);
    }

    Counter made;
    Counter gone;
    Counter live_bytes;  // Wraps around.
  } counters;
};

// A sum of tallies' `live_bytes`. Those read at different instants can add up to less than nothing.
constexpr uint64_t UnwrapBytes(uint64_t sum) {
  return sum % Counter::kLimit < Counter::kLimit / 2 ? sum % Counter::kLimit : 0;
}

// A live handle, or one reference to a counted one. Slots are reused. For a sample of the host heap, `bytes`
// are those that it stands for, and `context` is how many allocations, in sixteenths.
inline constexpr uint64_t kSixteenths = 16;
struct Handle {
  static constexpr char kTable[] = "handles";
  uint32_t seal;
  SiteId site;
  uint64_t value;
  uint64_t bytes;
  uint64_t time_us;
  uint32_t thread;
  uint32_t context;  // A Context::id.
  uint32_t owner;    // The `id` of the library handle inside whose call it was made.
  uint32_t id;       // Of a library handle, or of the physical memory behind a VMM handle or mapping.
};

// How a context's device memory was measured.
enum class Gauge : uint8_t { kNone, kProcess, kDevice };

// What has been made in a context. Without kFactContextUse, kHandles was never recorded.
enum class ContextUse : uint8_t { kNothing, kDeviceMemory, kHandles };
inline constexpr char kFactContextUse[] = "context_use";

// A live context. Slots are reused; `id` is not.
struct Context {
  static constexpr char kTable[] = "contexts";
  uint32_t seal;
  uint32_t id;
  uint64_t value;
  uint64_t time_us;
  uint64_t device_cost;
  uint64_t host_cost;
  SiteId opener;  // 0 if it was first seen in use.
  int16_t device;
  uint8_t primary;
  Gauge gauge;
  struct Counters {
    Counter used;  // A ContextUse.
  } counters;
};

// How often one site took or dropped a reference to the counted handles that began at another.
struct References {
  static constexpr char kTable[] = "references";
  enum Action : uint32_t { kCreate, kRetain, kRelease };

  uint32_t seal;
  SiteId first;  // Took the first reference. For a primary context, the very first on its device.
  SiteId site;
  Action action;
  struct Counters {
    Counter count;
  } counters;
};

// A live thread that has made a tracked call. Slots are reused.
struct Thread {
  static constexpr char kTable[] = "threads";
  uint32_t seal;
  uint32_t thread;
  uint64_t first_call_us;
};

enum class ErrorType : uint8_t {
  kDoubleRelease,
  kInvalidRelease,
  kMismatchedRelease,
  kFailedRelease,
  kFailedCreate
};
inline constexpr const char* kErrorNames[] = {"double_release", "invalid_release", "mismatched_release",
                                              "failed_release", "failed_create"};

// Every failure of one type and code at one site. The details are those of the first.
struct Error {
  static constexpr char kTable[] = "errors";
  uint32_t seal;
  StringId type;
  SiteId site;  // The failing call.
  int32_t code;
  SiteId related_site;  // Made the handle concerned, or the one that the address lies in.
  StackId first_release;
  uint64_t value;
  uint64_t bytes;
  uint64_t time_us;
  struct Counters {
    Counter count;
  } counters;
};

// The sites that held most when a create failed. An error has two, written in turn; the later counts.
struct Holders {
  static constexpr char kTable[] = "holders";
  struct Entry {
    uint64_t site;
    uint64_t count;
    uint64_t bytes;
  };
  static constexpr int kEntries = 4;
  uint32_t seal;
  uint32_t error;
  uint64_t failure;  // Which of the error's failures, counting from 1.
  Entry by_bytes[kEntries];
  Entry by_count[kEntries];
};

template <class Record>
constexpr size_t SealedSize() {
  static_assert(std::has_unique_object_representations_v<Record> && sizeof(Record) % 8 == 0);
  if constexpr (requires { &Record::counters; }) {
    return offsetof(Record, counters);
  } else {
    return sizeof(Record);
  }
}

}  // namespace cudaledger::format
