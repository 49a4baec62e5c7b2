// Follows the chain of frames, and pairs each with its call of the evaluation loop.
#include "preload/python/frames.h"

#include <array>
#include <bit>
#include <utility>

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

// It runs for every frame of every recorded call, so each version has its own, with the offsets as constants.
template <size_t kLayout>
uint64_t HashChain(Start start, SafeMemory& memory) {
  static constexpr auto kFields = kLayouts[kLayout].frame;
  constexpr bool kHasPointer = kLayouts[kLayout].code.instructions != kNo;
  constexpr uintptr_t kLastWord =
      std::max<uintptr_t>(kFields.instruction, kFields.owner == kNo ? 0 : kFields.owner);
  uintptr_t frame = start.frame;
  uint64_t hash = start.record;
  const auto byte_at = [&](uint16_t field) {
    return field == kNo ? 0 : Peek(frame + field / 8 * 8) >> field % 8 * 8 & 0xFF;
  };
  // Most frames lie in the same page as the one before. Rotated, an offset that is not aligned is too large.
  uintptr_t readable_page = frame + SafeMemory::kPage;
  for (size_t steps = 0; steps < kMaxChain; ++steps) {
    if (std::rotr(frame - readable_page, 3) >= (SafeMemory::kPage - kLastWord) / 8) [[unlikely]] {
      if (!memory.CanRead(frame, frame + kLastWord)) break;
      readable_page = frame / SafeMemory::kPage * SafeMemory::kPage;
    }
    uint64_t position = frame;
    if (const uintptr_t owner = byte_at(kFields.owner); owner < kFirstMarkerOwner) [[likely]] {
      const uintptr_t instruction = Peek(frame + kFields.instruction);
      position = Peek(frame + kFields.code) * format::kMultiplier +
                 (owner << 60 | byte_at(kFields.is_first) << 63) +
                 (kHasPointer ? instruction : static_cast<uint32_t>(instruction));
    }
    // This takes no longer than the load of the next frame's address.
    hash = (std::rotl(hash, 29) ^ position) * format::kMultiplier;
    frame = Peek(frame + kFields.previous);
  }
  return hash;
}

template <size_t... kLayout>
constexpr auto HashersFor(std::index_sequence<kLayout...>) {
  return std::array{HashChain<kLayout>...};
}

}  // namespace

uint64_t HashFrames(const Interpreter& interpreter, SafeMemory& memory) {
  static constexpr auto kHashers = HashersFor(std::make_index_sequence<std::size(kLayouts)>());
  return kHashers[interpreter.layout->minor - kLayouts[0].minor](FindStart(interpreter, memory), memory);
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
