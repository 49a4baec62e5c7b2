// Merges the two stacks by where the calls of the evaluation loop lie on the native one.
#include "preload/core/mixed_stack_builder.h"

#include "preload/python/code_epoch.h"

namespace cudaledger::preload::python {
namespace {

constexpr size_t kMinCached = size_t{1} << 10;
constexpr size_t kEpochsKept = 4;
constexpr size_t kMaxCached = size_t{1} << 16;
constexpr size_t kNativeFramesPerKept = 4;

}  // namespace

bool MixedStackBuilder::Update(uint64_t epoch, uint32_t modules) {
  // One that is loaded a second time is no new module.
  const bool may_have_come = !interpreter_ && (modules != modules_ || ever_found_);
  if (epoch == epoch_ && !may_have_come) return false;
  const uintptr_t earlier = interpreter_.start;
  interpreter_ = Interpreter::Find();
  if (epoch != epoch_) Forget();
  epoch_ = epoch;
  modules_ = modules;
  ever_found_ |= static_cast<bool>(interpreter_);
  return interpreter_ && interpreter_.start != earlier;
}

size_t MixedStackBuilder::NativeDepth(size_t depth) const {
  return interpreter_.layout == nullptr ? depth : std::min<size_t>(kNativeFramesPerKept * depth, kMaxFrames);
}

uint64_t MixedStackBuilder::ShapeOf(const Trace& trace) const {
  if (!interpreter_) return 0;
  bool python = !trace.whole && interpreter_.layout != nullptr;
  uint64_t shape = trace.cut ? 1 : 0;
  for (size_t i = 0; i < trace.addresses.size(); ++i) {
    python |= interpreter_.Contains(trace.addresses[i]);
    shape = format::Mix(format::Mix(shape, trace.addresses[i]), trace.stack_pointers[i]);
  }
  return python ? shape | 1 : 0;
}

StackCache::CachedStack* MixedStackBuilder::Find(uint64_t shape, size_t depth, Strings& strings) {
  if (interpreter_.layout == nullptr) return nullptr;
  frames_key_ = {shape, HashFrames(interpreter_, memory_), CodeEpoch::Get()};
  StackCache::CachedStack* known = by_frames_.Find(frames_key_);
  return known != nullptr ? known : FindByLines(depth, strings);
}

[[gnu::noinline]] StackCache::CachedStack* MixedStackBuilder::FindByLines(size_t depth, Strings& strings) {
  lines_key_ = {frames_key_.word, 0};
  found_count_ = 0;
  for (const LiveFrame& frame : walker_.Walk(interpreter_, memory_, depth)) {
    Found& found = found_[found_count_];
    if (!locations_.Find(interpreter_, memory_, frame, frames_key_.tag, strings, found.place)) continue;
    found.anchor = frame.anchor;
    const format::Frame record = found.place.AsFrame();
    lines_key_.more =
        format::Mix(format::Mix(format::Mix(lines_key_.more, record.offset), record.flags), frame.anchor);
    ++found_count_;
  }
  const uint32_t* stack = by_lines_.Find(lines_key_);
  return stack == nullptr ? nullptr : Remember(*stack);
}

StackCache::CachedStack* MixedStackBuilder::Remember(uint32_t stack) {
  uncached_ = {stack, 0, {}};
  // Entries of earlier epochs are never found again, and go once they may be the greater part.
  if (by_frames_.size() >= std::min(kMaxCached, kMinCached + kEpochsKept * by_lines_.size()))
    by_frames_.Clear();
  StackCache::CachedStack* cached = stack == 0 ? nullptr : by_frames_.Insert(frames_key_);
  return cached == nullptr ? &uncached_ : &(*cached = uncached_);
}

size_t MixedStackBuilder::Merge(const Trace& trace, Stacks& stacks, uint64_t epoch) {
  const size_t natives = trace.addresses.size();
  size_t outermost = natives;
  for (size_t i = 0; i < natives && trace.whole; ++i) {
    if (interpreter_.Contains(trace.addresses[i])) outermost = i;
  }
  size_t count = 0;
  size_t next = 0;
  const auto add_python_while = [&](auto belongs) {
    while (next < found_count_ && belongs(found_[next])) merged_[count++] = found_[next++].place.AsFrame();
  };
  for (size_t i = 0; i < natives; ++i) {
    const uintptr_t address = trace.addresses[i];
    const bool inside = found_count_ != 0 && interpreter_.Contains(address);
    const bool evaluating = inside && interpreter_.IsEvaluating(address);
    // The innermost frame always stays, since its module tells whose call it was.
    if (!inside || i == 0 || !(interpreter_.alone || evaluating))
      merged_[count++] = stacks.At(address, epoch);
    if (!inside) continue;
    const size_t first = next;
    const uintptr_t end = i + 1 < natives ? trace.stack_pointers[i + 1] : 0;
    add_python_while([&](const Found& found) {
      if (interpreter_.layout->calls == Calls::kOneEach)
        return i == outermost || (evaluating && next == first);
      return i == outermost || (found.anchor != 0 && found.anchor < end);
    });
  }
  add_python_while([](const Found&) { return true; });
  if (trace.cut) merged_[count - 1].flags |= format::Frame::kCallersCut;
  return count;
}

// Keeps the innermost frames, and the outermost Python ones.
size_t MixedStackBuilder::Shorten(size_t count, size_t depth) {
  if (count <= depth) return count;
  const size_t head = found_count_ == 0 ? depth : depth - depth / kOuterShare;
  format::Frame* const end = std::remove_if(merged_ + head, merged_ + count,
                                            [](const format::Frame& frame) { return !frame.IsPython(); });
  const size_t tail = std::min(depth - head, static_cast<size_t>(end - (merged_ + head)));
  std::memmove(merged_ + head, end - tail, tail * sizeof *end);
  merged_[head - 1].flags |= format::Frame::kCallersCut;
  return head + tail;
}

StackCache::CachedStack* MixedStackBuilder::Build(const Trace& trace, size_t depth, Stacks& stacks,
                                                  uint64_t epoch) {
  const format::StackId stack = stacks.Intern({merged_, Shorten(Merge(trace, stacks, epoch), depth)});
  if (by_lines_.size() >= kMaxCached) by_lines_.Clear();
  if (stack != 0) by_lines_.Set(lines_key_, stack);
  return Remember(stack);
}

}  // namespace cudaledger::preload::python
