// Runs the scan, and describes the roots that it came from.
#include "preload/holders/native/native_search.h"

#include "preload/holders/native/roots.h"
#include "preload/unwind/unwinder.h"

namespace cudaledger::preload::holders {
namespace {

using format::Holding;

class Describer {
 public:
  Describer(const AddressSpace& space, std::span<const ThreadSnapshot> threads, Results& results)
      : space_(space), threads_(threads), results_(results) {}

  Answer Describe(const Reached& reached, const Root& root) {
    Holder holder{
        .type = root.type, .block_origin = reached.block_origin, .buffer_site = reached.buffer_site};
    uint64_t variable = root.type == Holding::kGlobal ? root.address : 0;
    if (root.type == Holding::kMapping)
      holder.code[0] = heap_record.mappings()[root.detail].return_address - 1;
    if (root.type == Holding::kStack) FindFrame(root, holder);
    if (root.type == Holding::kStack || root.type == Holding::kThreadLocal)
      holder.name.Assign(threads_[root.detail].name);
    for (const StaticThreadData& data : space_.thread_data()) {
      if (root.type != Holding::kThreadLocal) break;
      const uint64_t offset = root.address - threads_[root.detail].thread_pointer - data.offset;
      if (offset < data.size) holder.code[0] = data.module, variable = offset;
    }
    uint64_t hash =
        format::MixText(uint64_t{holder.block_origin} << 32 | holder.buffer_site, holder.name.view());
    for (const uintptr_t address : holder.code) hash = format::Mix(hash, address);
    uint32_t* number = known_.Insert({hash, holder.type});
    if (number == nullptr) return {Holding::kElsewhere, 0};
    if (*number == 0) *number = results_.Add(holder);
    return {*number, variable};
  }

  // The order in which to describe targets, so that each thread is unwound once.
  static uint32_t OrderOf(const Root& root) { return root.type == Holding::kStack ? root.detail + 1 : 0; }

 private:
  void FindFrame(const Root& root, Holder& holder) {
    const ThreadSnapshot& thread = threads_[root.detail];
    // Elsewhere, unwinding from an arbitrary instruction gives only rough bounds of the frames.
    if (!unwinder_ || !LibunwindIsLoaded() || !processor::kFrameRecordIsAtTop) return;
    if (std::exchange(unwound_, &thread) != &thread)
      trace_ = unwinder_->Unwind(thread.at, &thread.at.frame_pointer, kMaxFrames);
    const bool in_register = root.address - reinterpret_cast<uintptr_t>(&thread) < sizeof thread;
    const auto outer = std::ranges::upper_bound(trace_.stack_pointers, in_register ? 0 : root.address);
    if (outer == trace_.stack_pointers.end()) return;
    const auto frames =
        trace_.addresses.subspan(std::max<size_t>(outer - trace_.stack_pointers.begin(), 1) - 1);
    std::ranges::copy(frames.first(std::min(frames.size(), Origins::kDepth)), holder.code);
  }

  const AddressSpace& space_;
  std::span<const ThreadSnapshot> threads_;
  Results& results_;
  FlatMap<Key, uint32_t> known_;
  Scratch<Unwinder> unwinder_;
  const ThreadSnapshot* unwound_ = nullptr;
  Trace trace_{};
};

// Memory that the program registered is its own, and may be a global or on a stack.
bool IsLost(const Target& target, const Marker& marker) {
  if (target.kind != Kind::kRegisteredMemory) return target.may_be_lost;
  const HeapBlock block = marker.BlockAround(target.value);
  return block && !heap_record.blocks.IsMarked(block.start);
}

}  // namespace

void SearchNativeMemory(std::span<const Target> targets, AddressSpace& space,
                        std::span<const ThreadSnapshot> threads, bool has_python, Results& results) {
  Marker* marker = NewPrivate<Marker>();
  if (marker == nullptr || !space.ReadModules(heap_record.allocator()) ||
      !marker->Start(targets, space, has_python))
    return results.NoteProblem(Results::kNative, "the search ran out of memory");
  MarkFromRoots(space, threads, *marker);
  marker->Finish();
  if (marker->HasUnreached() && marker->doubt() != nullptr)
    results.NoteProblem(Results::kNative, marker->doubt());
  const bool is_sure = marker->doubt() == nullptr && results.problems[Results::kNative].view().empty();

  PrivateVector<uint64_t> held;
  for (size_t number = 0; number < targets.size(); ++number) {
    const Target& target = targets[number];
    const Reached& reached = marker->reached(number);
    // The pieces that are mapped into a range are found by its start.
    const bool in_held_range = target.kind == Kind::kVmmMapping && target.enclosing != kNoTarget &&
                               marker->reached(target.enclosing).root != 0;
    if (reached.root != 0) {
      static_cast<void>(held.Push(uint64_t{Describer::OrderOf(marker->root(reached))} << 32 | number));
    } else if (is_sure && !in_held_range && IsLost(target, *marker)) {
      results.answers()[number].holder = Holding::kNothing;
    }
  }
  std::ranges::sort(held);
  Describer describer(space, threads, results);
  for (const uint64_t each : held) {
    const Reached& reached = marker->reached(static_cast<uint32_t>(each));
    results.answers()[static_cast<uint32_t>(each)] = describer.Describe(reached, marker->root(reached));
  }
}

}  // namespace cudaledger::preload::holders
