// Walks the calling thread's Python frames without the GIL: they cannot change while it is in a hook.
#pragma once

#include <span>

#include "preload/python/interpreter.h"
#include "preload/python/memory.h"

namespace cudaledger::preload::python {

struct LiveFrame {
  uintptr_t code;
  int64_t offset;  // Of the current instruction, in bytes.
  // An address in the native frame of the evaluation loop that runs it; 0 if the version does not tell.
  uintptr_t anchor;
};

// Of a stack that is too deep, this share of the frames kept are the outermost, where the user's script is.
inline constexpr size_t kOuterShare = 4;

// A hash of where each frame is, read from the frames alone. While the CodeEpoch stays the same, it stands
// for what Walk would find.
uint64_t HashFrames(const Interpreter& interpreter, SafeMemory& memory);

class FrameWalker {
 public:
  // Innermost first: `depth` frames, then the outermost depth / kOuterShare of any others. Their code
  // objects are watched from here on.
  std::span<const LiveFrame> Walk(const Interpreter& interpreter, SafeMemory& memory, size_t depth);

 private:
  LiveFrame frames_[kMaxFrames + kMaxFrames / kOuterShare];
};

}  // namespace cudaledger::preload::python
