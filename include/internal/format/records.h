// The records of a ledger's tables. Fields are only ever appended, to the checksummed part or the counters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "format/checksum.h"

namespace cudaledger::format {

// Each is the number of a record in its table, or a serial number; 0 stands for none. They convert to
// integers, but neither from integers nor to each other.
enum StringId : uint32_t {};
enum ModuleId : uint32_t {};
enum StackId : uint32_t {};  // The number of the stack's innermost frame.
enum SiteId : uint32_t {};
enum ErrorId : uint32_t {};
enum ContextId : uint32_t {};  // Never reused, although the driver reuses a context's address.
enum ObjectId : uint32_t {};   // What a handle refers to; see Handle::object.

constexpr SiteId& operator++(SiteId& site) { return site = SiteId{site + 1}; }

// Something known about the process. A key may repeat.
struct Metadata {
  static constexpr char kTable[] = "facts";
  uint32_t checksum;
  StringId key;
  StringId value;
  uint32_t unused;
};
inline constexpr char kMetadataCommand[] = "command";    // The arguments, each ended by a zero byte.
inline constexpr char kMetadataAttached[] = "attached";  // The ledger began in a process that was running.
// A notebook's cell: its file name, its number and its text, with a line break after each of the first two.
inline constexpr char kMetadataCell[] = "cell";
inline constexpr char kMetadataUnwinder[] = "unwinder";
inline constexpr char kMetadataInitError[] = "init_error";
inline constexpr char kMetadataUnreadPython[] = "unread_python";  // Such as "free-threaded Python 3.14".
inline constexpr char kMetadataOutsideLibrary[] = "outside_library";
inline constexpr char kMetadataHeapInterval[] = "heap_interval";  // Only if the host heap is sampled.
inline constexpr char kMetadataHeapAllocator[] = "heap_allocator";
inline constexpr char kMetadataHeapForked[] = "heap_forked";    // It forked while its heap was sampled.
inline constexpr char kMetadataHeapProblem[] = "heap_problem";  // Why it is not, although that was asked for.

struct Module {
  static constexpr char kTable[] = "modules";
  enum Flags : uint32_t { kProgram = 1, kPreload = 2 };
  uint32_t checksum;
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

  uint32_t checksum;
  StackId caller;
  ModuleId module;  // 0 for generated code, and for Python.
  uint32_t flags;
  uint64_t offset;  // An address inside the calling instruction, as the module's file numbers it.
};

// What a Frame with the flag kPython holds in its offset, and above the eight bits of its flags.
struct PythonLocation {
  static constexpr uint32_t kLastLine = UINT32_MAX >> 8;

  static PythonLocation Of(const Frame& frame) {
    return {static_cast<StringId>(frame.offset >> 32), static_cast<StringId>(frame.offset), frame.flags >> 8};
  }
  Frame AsFrame() const { return {0, {}, {}, line << 8 | Frame::kPython, uint64_t{file} << 32 | function}; }

  StringId file;
  StringId function;
  uint32_t line;
};

// How the caller came by the function's address.
enum class LookupMethod : uint8_t { kExport, kDlsym, kResolver, kRuntime };

// One call, made from one stack, that creates one kind of resource on one device.
struct Site {
  static constexpr char kTable[] = "sites";
  enum Flags : uint8_t { kOwned = 1, kKept = 2, kLaunched = 4 };

  // The stack that created the library handle inside whose call this site lies.
  StackId owner_stack() const { return StackId{(flags & kOwned) != 0 ? detail : 0}; }
  // The reason that the program gave for keeping what it creates here.
  StringId kept_reason() const { return StringId{(flags & kKept) != 0 ? detail : 0}; }
  // The stack that launched the graph to which `stack` added the allocation.
  StackId launch_stack() const { return StackId{(flags & kLaunched) != 0 ? detail : 0}; }
  uint32_t checksum;
  StackId stack;
  StringId kind;
  StringId api;
  uint32_t detail;  // Read it through the accessors above.
  int16_t device;   // -1 for none.
  LookupMethod lookup;
  uint8_t flags;
  struct Counters {
    Counter created;
    Counter ended;  // Released or reclaimed.
    Counter live_bytes;
    Counter reclaimed;
    Counter reclaimed_bytes;
    Counter unrecorded;  // Made when there was no room; not part of `created`.
    // These two are missing without kMetadataLifetimes, and leave out the site's ReleaseBatch records.
    Counter longest_life_us;  // Of the handles that have ended.
    Counter doubled_us;       // When that last became twice as long.
  } counters;
};
inline constexpr char kMetadataLifetimes[] = "lifetimes";

// Handles of about one age that a site has released since it last created any, and that outlived all its
// earlier ones. If this turns out to be the final clean-up, they show what had piled up. Slots are reused.
struct ReleaseBatch {
  static constexpr char kTable[] = "releases";
  uint32_t checksum;
  SiteId site;
  uint64_t site_created;  // How many handles the site had created by then.
  uint64_t start_us;      // Of the site's first such release.
  struct Counters {
    Counter count;
    Counter bytes;
    Counter first_created_us;
    Counter last_created_us;
    Counter longest_life_us;
  } counters;
};

// What one thread made and released of a busy site's handles, beyond the site's own counters.
struct ThreadCounters {
  static constexpr char kTable[] = "tallies";
  uint32_t checksum;
  SiteId site;
  // A thread may release what others made, so these mean something only in their sum.
  struct Counters {
    void CountCreated(uint64_t bytes) {
      created.IncrementUnshared();
      if (bytes != 0) live_bytes.AddUnshared(bytes);
    }
    void CountEnded(uint64_t bytes) {
      ended.IncrementUnshared();
      if (bytes != 0) live_bytes.AddUnshared(0 - bytes);
    }

    Counter created;
    Counter ended;
    Counter live_bytes;  // Wraps around.
  } counters;
};

// A sum of threads' `live_bytes`. Those read at different instants can add up to less than nothing.
constexpr uint64_t UnwrapBytes(uint64_t sum) {
  return sum % Counter::kLimit < Counter::kLimit / 2 ? sum % Counter::kLimit : 0;
}

// A live handle, or one reference to a counted one. Slots are reused. For a sample of the host heap, `bytes`
// are those that it stands for.
struct Handle {
  static constexpr char kTable[] = "handles";
  static constexpr uint64_t kInThreadCounters = 1;
  static constexpr uint64_t kSixteenths = 16;

  uint64_t time_us() const { return time_and_flag & ~kInThreadCounters; }
  // Whether it was counted in a ThreadCounters record, and not in its site's own counters.
  bool in_thread_counters() const { return (time_and_flag & kInThreadCounters) != 0; }
  // Of a CUDA handle.
  ContextId context() const { return ContextId{context_or_weight}; }
  // Of a sample of the host heap: how many allocations it stands for, in sixteenths.
  uint32_t weight_in_sixteenths() const { return context_or_weight; }
  // Of a library handle: what the handles that it owns have in `owner`.
  ObjectId owner_id() const { return object; }
  // Of a counted handle or a VMM mapping: equal for all that refer to one context or one piece of memory.
  ObjectId shared_id() const { return object; }

  uint32_t checksum;
  SiteId site;
  uint64_t value;
  uint64_t bytes;
  uint64_t time_and_flag;
  uint32_t thread;
  uint32_t context_or_weight;
  ObjectId owner;  // The library handle inside whose call it was created.
  ObjectId object;
};

// How a context's device memory was measured.
enum class CostSource : uint8_t { kNone, kProcess, kDevice };

// What has been made in a context. Without kMetadataContextUse, kHandles was never recorded.
enum class ContextUse : uint8_t { kNothing, kDeviceMemory, kHandles };
inline constexpr char kMetadataContextUse[] = "context_use";

// A live context. Slots are reused; `id` is not.
struct Context {
  static constexpr char kTable[] = "contexts";
  uint32_t checksum;
  ContextId id;
  uint64_t value;
  uint64_t time_us;
  uint64_t device_cost;
  uint64_t host_cost;
  SiteId opener;  // 0 if it was first seen in use.
  int16_t device;
  uint8_t primary;
  CostSource cost_source;
  struct Counters {
    Counter used;  // A ContextUse.
  } counters;
};

// How often one site took or dropped a reference to the counted handles that began at another.
struct References {
  static constexpr char kTable[] = "references";
  enum Action : uint32_t { kCreate, kRetain, kRelease };

  uint32_t checksum;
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
  uint32_t checksum;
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

  // Of a failed create.
  uint64_t requested_bytes() const { return bytes_or_offset; }
  // Of an invalid release: how far `value` lies inside the buffer that `related_site` created.
  uint64_t offset_in_buffer() const { return bytes_or_offset; }
  uint32_t checksum;
  StringId type;
  SiteId site;  // The failing call.
  int32_t code;
  SiteId related_site;  // Made the handle concerned, or the one that the address lies in.
  StackId first_release;
  uint64_t value;
  uint64_t bytes_or_offset;
  uint64_t time_us;
  struct Counters {
    Counter count;
  } counters;
};

// The sites that held most when a create failed. An error has two, written in turn; the later counts.
struct TopSites {
  static constexpr char kTable[] = "holders";
  struct Entry {
    uint64_t site;
    uint64_t count;
    uint64_t bytes;
  };
  static constexpr int kEntries = 4;
  uint32_t checksum;
  ErrorId error;
  uint64_t failure;  // Which of the error's failures, counting from 1.
  Entry by_bytes[kEntries];
  Entry by_count[kEntries];
};

template <class Record>
constexpr size_t ChecksummedSize() {
  static_assert(std::has_unique_object_representations_v<Record> && sizeof(Record) % 8 == 0);
  if constexpr (requires { &Record::counters; }) {
    return offsetof(Record, counters);
  } else {
    return sizeof(Record);
  }
}

}  // namespace cudaledger::format
