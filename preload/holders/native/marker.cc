// A conservative scan: any word may be a pointer, so it errs on the side of "held".
#include "preload/holders/native/marker.h"

namespace cudaledger::preload::holders {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kAddressMask = (uintptr_t{1} << BlockMap::kAddressBits) - 1;
constexpr int kSmallPieceBits = 8;
constexpr int kLargePieceBits = 20;
constexpr uint64_t kMaxSmallTarget = 16 << 10;
constexpr size_t kPrefetchDistance = 8;
constexpr uint64_t kCacheLine = 64;
constexpr char kUnreadable[] = "some of the program's memory could not be read";
constexpr char kNoMemory[] = "the search ran out of memory";

// Pages may be missing from the copy, protected, or past the end of their file.
sigjmp_buf after_fault;
struct sigaction usual_action;

void CatchFaults() {
  struct sigaction action {};
  action.sa_handler = [](int) { siglongjmp(after_fault, 1); };
  action.sa_flags = SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &action, &usual_action);
}

// Python keeps an integer as digits of 30 bits, each in 32. 0 if the word is no such pair.
uintptr_t AsPythonInteger(uintptr_t word) {
  constexpr uintptr_t kDigit = (uintptr_t{1} << 30) - 1;
  return (word & ~(kDigit << 32 | kDigit)) != 0 ? 0 : (word >> 32) << 30 | (word & kDigit);
}

// Side by side, as at the upper end of every address.
bool HasTwoZeroBytes(uintptr_t word) {
  const uintptr_t pairs = word | word >> 8 | uintptr_t{0xFF} << 56;
  return ((pairs - 0x0101010101010101) & ~pairs & 0x8080808080808080) != 0;
}

}  // namespace

void Marker::Filter::Add(uint64_t first, uint64_t last) {
  for (uint64_t piece = first; piece <= std::min(last, first + kBits); ++piece)
    bytes[piece % kBits / 8] |= 1 << piece % 8;
}

void Marker::NoteInUse(AddressRange range) {
  for (uintptr_t zone = range.start >> kZoneBits; zone <= (range.end() - 1) >> kZoneBits && zone < kZones;
       ++zone)
    zone_in_use_[zone] = true;
}

bool Marker::Start(std::span<const Target> targets, const AddressSpace& space, bool has_python) {
  targets_ = targets;
  space_ = &space;
  has_python_ = has_python;
  uintptr_t lowest = targets.front().value;
  uintptr_t highest = 0;
  for (const Target& target : targets) {
    const int bits = target.span <= kMaxSmallTarget ? kSmallPieceBits : kLargePieceBits;
    (target.span <= kMaxSmallTarget ? small_targets_ : large_targets_)
        .Add(target.value >> bits, (target.value + target.span - 1) >> bits);
    highest = std::max(highest, target.value + target.span);
    NoteInUse({target.value, target.span});
    unreached_ += target.may_be_lost ? 1 : 0;
  }
  bool whole = roots_.Push({});
  heap_record.blocks.ForEach([&](const HeapBlock& block) {
    lowest = std::min(lowest, block.start);
    highest = std::max(highest, block.start + block.size);
    NoteInUse({block.start, block.size});
    if (BlockMap::IsLarge(block)) whole &= large_blocks_.Push(block);
  });
  std::ranges::sort(large_blocks_, {}, &HeapBlock::start);
  of_interest_ = {lowest, highest - lowest};
  for (uint32_t origin = 0; origin < heap_record.origins.end(); ++origin)
    owners_[origin] = space.OwnerOf(heap_record.origins[origin][0]);
  reached_ = static_cast<Reached*>(MapPrivate(targets.size() * sizeof *reached_));
  CatchFaults();
  return whole && reached_ != nullptr;
}

HeapBlock Marker::BlockAround(uintptr_t address) const {
  if (const HeapBlock block = heap_record.blocks.Near(address)) return block;
  const HeapBlock* next = std::ranges::upper_bound(large_blocks_, address, {}, &HeapBlock::start);
  return next != large_blocks_.begin() && address - next[-1].start < next[-1].size ? next[-1] : HeapBlock();
}

void Marker::Push(PrivateVector<Pending>& list, const Pending& pending) {
  if (!list.Push(pending)) Doubt(kNoMemory);
}

uint32_t Marker::RootFor(uintptr_t at) {
  if (from_.root != 0) return from_.root;
  if (!roots_.Push({scanned_root_.type, scanned_root_.detail, at})) Doubt(kNoMemory);
  return static_cast<uint32_t>(roots_.size() - 1);
}

void Marker::ReachTargets(uintptr_t value, uintptr_t at, bool only_start) {
  const auto after = std::ranges::upper_bound(targets_, value, {}, &Target::value);
  // If none begins at or before the value, this is kNoTarget.
  for (auto number = static_cast<uint32_t>(after - targets_.begin() - 1); number != kNoTarget;
       number = targets_[number].enclosing) {
    const Target& target = targets_[number];
    // Anything less may be chance, as any number can happen to lie in a large buffer.
    const bool exactly = value == target.value && at % kWord == 0 && Peek(at) == value;
    const bool is_first = reached_[number].root == 0;
    if (!target.Contains(value) || (only_start && value != target.value) ||
        (!is_first && (reached_[number].exactly || !exactly)))
      continue;
    if (Info(target.kind).Is(kBorrowed) && (in_caches_ || has_python_ || target.kind != Kind::kPyTorchBlock))
      continue;
    reached_[number] = {RootFor(at), from_.block_origin, from_.buffer_site, exactly};
    if (!is_first) continue;
    unreached_ -= target.may_be_lost ? 1 : 0;
    if (IsHostAccessible(target.kind)) Push(next_level_, {number, reached_[number].root, true});
  }
}

[[gnu::always_inline]] inline void Marker::Follow(uintptr_t value, uintptr_t at, bool only_start) {
  if (!MayPoint(value) || !of_interest_.Contains(value)) return;
  if (trust_ != kBlockStartsNoHandles &&
      (small_targets_.Has(value >> kSmallPieceBits) || large_targets_.Has(value >> kLargePieceBits)))
    ReachTargets(value, at, only_start);
  const HeapBlock block =
      only_start || trust_ != kAnyPointer ? heap_record.blocks.At(value) : BlockAround(value);
  if (!block || OwnerOf(block) == Owner::kDriver || OwnerOf(block) == Owner::kPreload ||
      heap_record.blocks.Mark(block.start))
    return;
  Push(OwnerOf(block) == Owner::kCache && !in_caches_ ? in_cache_ : next_level_,
       {block.start, RootFor(at), false});
}

// A pointer may have a tag in its upper bits, and a packed structure may have one at any byte.
void Marker::Scan(AddressRange range) {
  const uintptr_t end = range.end() / kWord * kWord;
  for (uintptr_t at = range.start / kWord * kWord; at < end; at += kWord) {
    const uintptr_t word = Peek(at);
    const bool is_last = at + kWord == end;
    if (word == 0 && (is_last || Peek(at + kWord) == 0)) continue;
    Follow(word & kAddressMask, at, false);
    if (has_python_) Follow(AsPythonInteger(word), at, false);
    if (is_last || !HasTwoZeroBytes(Peek(at + kWord - 1))) continue;
    for (uintptr_t byte = 1; byte < kWord; ++byte) Follow(Peek(at + byte), at + byte, true);
  }
}

// The small blocks of linked structures would otherwise each wait for memory in turn.
void Marker::PrefetchLinks(const Pending& pending) const {
  const HeapBlock block = pending.is_target ? HeapBlock() : heap_record.blocks.At(pending.start);
  for (uintptr_t at = 0; at < std::min(block.size, kCacheLine); at += kWord) {
    if (const uintptr_t word = Peek(block.start + at); MayPoint(word)) heap_record.blocks.Prefetch(word);
  }
}

void Marker::ScanRoot(AddressRange range, Root root, Trust trust) {
  from_ = {};
  scanned_root_ = root;
  trust_ = trust;
  if (sigsetjmp(after_fault, 0) == 0) return Scan(range);
  if (trust_ != kBlockStartsNoHandles) Doubt(kUnreadable);
}

void Marker::ScanPending(const Pending& pending) {
  if (!pending.is_target) {
    const HeapBlock block = heap_record.blocks.At(pending.start);
    from_ = {pending.root, OwnerOf(block) == Owner::kLoader ? 0 : block.origin, {}};
    return Scan({block.start, block.size});
  }
  const Target& buffer = targets_[pending.start];
  from_ = {pending.root, 0, buffer.site};
  if (!buffer.contents.empty())
    return Scan({reinterpret_cast<uintptr_t>(buffer.contents.data()), buffer.contents.size()});
  const Area* area = space_->AreaAt(buffer.value);
  if (buffer.kind == Kind::kPinnedMemory && area != nullptr && area->sort != Area::kDevice)
    return Scan({buffer.value, buffer.bytes});
  Doubt(buffer.kind == Kind::kPinnedMemory
            ? "the program has more pinned memory than is read, and may keep handles in it"
            : "the program has more managed memory than is read, and may keep handles in it");
}

void Marker::Drain() {
  trust_ = kAnyPointer;
  if (sigsetjmp(after_fault, 0) != 0) Doubt(kUnreadable);
  while (position_ < level_.size() || !next_level_.empty()) {
    if (position_ == level_.size()) {
      std::swap(level_, next_level_);
      next_level_.Truncate(position_ = 0);
    }
    if (position_ + kPrefetchDistance < level_.size())
      __builtin_prefetch(reinterpret_cast<const void*>(level_[position_ + kPrefetchDistance].start));
    ++position_;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    ScanPending(level_[position_ - 1]);
    if (position_ + kPrefetchDistance / 2 < level_.size())
      PrefetchLinks(level_[position_ + kPrefetchDistance / 2]);
  }
}

void Marker::Finish() {
  for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &usual_action, nullptr);
}

void Marker::EnterCaches() {
  in_caches_ = true;
  for (const Pending& pending : in_cache_) Push(next_level_, pending);
}

}  // namespace cudaledger::preload::holders
