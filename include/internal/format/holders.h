// What a search of the program's memory found out about who holds the live handles.
#pragma once

#include "format/records.h"

namespace cudaledger::format {

// The latest search. It has two records, written in turn.
struct Search {
  static constexpr char kTable[] = "searches";
  enum Trigger : uint8_t { kExit, kOutOfMemory, kRequest };
  enum Parts : uint8_t { kPython = 1, kNative = 2 };

  uint32_t checksum;
  uint32_t version;  // Counts the searches.
  uint64_t time_us;
  uint64_t pause_us;  // For which the program was held up.
  uint64_t duration_us;
  // Why that part gave no answer, or only some of it.
  StringId python_problem;
  StringId native_problem;
  Trigger trigger;
  uint8_t parts;            // Those that were tried.
  uint8_t worth_repeating;  // Its problem came from what the program was doing at that instant.
  uint8_t unused[5];
};

// Some of a site's handles that were held in the same way. The records of the site's latest whole search
// count. Slots are reused.
struct Holding {
  static constexpr char kTable[] = "holdings";
  enum Type : uint8_t {
    kUndecided,
    kNothing,  // They have LostHandle records.
    kPythonName,
    kPythonGarbage,
    kOutsidePython,  // No Python object refers to them. Native code was not looked at.
    kGlobal,
    kThreadLocal,
    kStack,
    kMapping,
    kDriver,  // As the data of a callback, for example.
    kElsewhere,
  };
  // What lies on a Python path that often keeps things by mistake.
  enum Cause : uint8_t { kNoCause, kAutograd, kView, kTraceback, kFunctionCache, kHook, kGenerator };
  // In the offset of a frame that stands for a thread-local variable, above its place in the module's block.
  static constexpr uint64_t kThreadLocalOffset = uint64_t{1} << 62;

  uint32_t checksum;
  SiteId site;      // 0 for arrays that were made before attaching.
  uint32_t search;  // Its version.
  Type type;
  Cause cause;
  uint8_t in_buffer;  // `block` made pinned or managed memory, and not a heap block.
  uint8_t unused;
  uint64_t time_us;
  uint64_t count;
  uint64_t bytes;
  StringId name;  // A Python path, or the name of a thread.
  // For Python: the file of the variable, and the container on the path that gathers the handles.
  StringId file;
  StringId container;
  // For native code, these have one frame: a variable, the function that has it, or the call that mapped the
  // memory. A run of globals also has its last.
  StackId root;
  StackId last_root;
  StackId block;  // Made the heap block or buffer that has the handles in it; 0 if the root has them.
  uint64_t container_size;
};

// A handle that nothing pointed to. Slots are reused.
struct LostHandle {
  static constexpr char kTable[] = "lost";
  // No handle that was made after the search has the same time.
  bool Fits(const Handle& handle) const {
    return handle.value == value && handle.time_and_flag == time_and_flag;
  }

  uint32_t checksum;
  uint32_t slot;
  uint64_t value;
  uint64_t time_and_flag;
};

// How a command asks a running process for a search, or to stop recording. It lies in the first block, and no
// report depends on it.
struct SearchRequests {
  static constexpr uint64_t kOffset = 1008;

  uint32_t listening;  // Set by the process.
  uint32_t asked;      // The command adds one, and wakes the futex at this address.
  uint32_t answered;   // What `asked` was when the latest finished search began.
  uint32_t stop;       // Set by `cudaledger attach --duration`, which also wakes the futex.
};

}  // namespace cudaledger::format
