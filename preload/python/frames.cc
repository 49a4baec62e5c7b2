// Follows the chain of frames, and pairs each with its call of the evaluation loop.
#include "preload/python/frames.h"

#include "format/checksum.h"
#include "preload/python/code_epoch.h"

namespace cudaledger::preload::python {
namespace {

// Only a damaged chain, which may be a circle, is longer.
constexpr size_t kMaxChain = size_t{1} << 22;

struct Start {
  uintptr_t frame = 0;
  uintptr_t record = 0;
};

// Finalisation frees the states of daemon threads, which may be in a hook at the time, but not their
// frames. So what was read from a state holds if finalisation had not begun by then.
Start FindStart(const Interpreter& interpreter, SafeMemory& memory) {
  const bool finalising = interpreter.is_finalising() != 0;
  if (finalising) {
    if (syscall(SYS_gettid) != getpid()) return {};
    memory.Forget();
  }
  const auto thread = reinterpret_cast<uintptr_t>(interpreter.this_thread());
  if (thread == 0) return {};
  const Layout& layout = *interpreter.layout;
  Start start;
  if (layout.thread.record != kNo) start.record = memory.Read(thread + layout.thread.record);
  start.frame = memory.Read(layout.thread.frame != kNo ? thread + layout.thread.frame
                                                       : start.record + layout.record.frame);
#ifndef __SANITIZE_THREAD__  // It refuses fences.
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
  return finalising || interpreter.is_finalising() == 0 ? start : Start{};
}

// False for a frame that a traceback leaves out, as it is still being set up.
bool ReadPosition(const Layout& layout, SafeMemory& memory, uintptr_t frame, uint8_t owner, LiveFrame& live) {
  // The lowest bit says how the reference is counted.
  live.code = memory.Read(frame + layout.frame.code) & ~uintptr_t{1};
  CodeEpoch::Watch(live.code);
  if (layout.code.instructions == kNo) {
    const int64_t unit = layout.lines == LineFormat::kRanges ? 2 : 1;
    live.offset = unit * memory.Read<int32_t>(frame + layout.frame.instruction);
    return true;
  }
  const uintptr_t first = live.code + layout.code.instructions;
  live.offset = static_cast<int64_t>(memory.Read(frame + layout.frame.instruction) - first);
  return owner == kOwnedByGenerator ||
         live.offset >= int64_t{2} * memory.Read<int32_t>(live.code + layout.code.first_traceable);
}

}  // namespace

uint64_t HashFrames(const Interpreter& interpreter, SafeMemory& memory) {
  const auto& fields = interpreter.layout->frame;
  const bool has_pointer = interpreter.layout->code.instructions != kNo;
  const uintptr_t last_word = std::max<uintptr_t>(fields.instruction, fields.owner == kNo ? 0 : fields.owner);
  auto [frame, hash] = FindStart(interpreter, memory);
  const auto byte_at = [&](uint16_t field) {
    return field == kNo ? 0 : Peek(frame + field / 8 * 8) >> field % 8 * 8 & 0xFF;
  };
  for (size_t steps = 0; steps < kMaxChain && memory.CanRead(frame, frame + last_word); ++steps) {
    if (const uintptr_t owner = byte_at(fields.owner); owner >= kFirstMarkerOwner) {
      hash = format::Mix(hash, frame);
    } else {
      const uintptr_t instruction = Peek(frame + fields.instruction);
      hash = format::Mix(hash, Peek(frame + fields.code) ^ owner << 60 ^ byte_at(fields.is_first) << 63);
      hash = format::Mix(hash, has_pointer ? instruction : static_cast<uint32_t>(instruction));
    }
    frame = Peek(frame + fields.previous);
  }
  return hash;
}

std::span<const LiveFrame> FrameWalker::Walk(const Interpreter& interpreter, SafeMemory& memory,
                                             size_t depth) {
  const Layout& layout = *interpreter.layout;
  const size_t outer = depth / kOuterShare;
  // Past `depth`, the frames go round a ring.
  const auto slot = [&](size_t number) -> LiveFrame& {
    return frames_[number < depth ? number : depth + (number - depth) % outer];
  };
  auto [frame, record] = FindStart(interpreter, memory);
  size_t count = 0;
  size_t anchored = 0;
  for (size_t steps = 0; frame != 0 && steps < kMaxChain && (count < depth || outer != 0); ++steps) {
    const uint8_t owner = layout.frame.owner == kNo ? 0 : memory.Read<uint8_t>(frame + layout.frame.owner);
    if (owner >= kFirstMarkerOwner) {
      for (; anchored < std::min(count, depth); ++anchored) frames_[anchored].anchor = frame;
    } else {
      LiveFrame live{0, 0, layout.calls == Calls::kMarkerFrames || count >= depth ? 0 : record};
      if (ReadPosition(layout, memory, frame, owner, live)) slot(count++) = live;
      if (layout.calls == Calls::kRecordEach ||
          (layout.calls == Calls::kRecordFlag && memory.Read<uint8_t>(frame + layout.frame.is_first) != 0))
        record = memory.Read(record + layout.record.previous);
    }
    frame = memory.Read(frame + layout.frame.previous);
  }
  if (count > depth + outer) std::rotate(frames_ + depth, &slot(count), frames_ + depth + outer);
  return {frames_, std::min(count, depth + outer)};
}

}  // namespace cudaledger::preload::python
