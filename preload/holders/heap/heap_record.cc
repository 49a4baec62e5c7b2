// Keeps the list of mappings, and holds back the calls that move memory while a copy is taken.
#include "preload/holders/heap/heap_record.h"

#include "preload/elf/loaded_code.h"

namespace cudaledger::preload::holders {
namespace {

constexpr long kPauseMicroseconds = 50;
constexpr int kMaxPausesForMoves = 2000;
// A copy of a very large process takes seconds.
constexpr int kMaxPausesForCopy = 200'000;

// An allocator may call mremap inside realloc.
CUDALEDGER_THREAD_LOCAL int own_moves = 0;

}  // namespace

void HeapRecord::Begin(AddressRange allocator, const char* problem) {
  allocator_ = allocator;
  problem_ = problem;
  if (problem != nullptr) return;
  has_begun_ = origins.Start() && blocks.Start();
  if (!has_begun_) problem_ = kNoMemory;
}

void HeapRecord::Push(const RecordedMapping& mapping) {
  if (mapping_count_ == kMaxMappings) {
    problem_ = "the program has too many mappings";
  } else if (mapping.range.size != 0) {
    mappings_[mapping_count_++] = mapping;
  }
}

void HeapRecord::AddMapping(const RecordedMapping& mapping) {
  if (!records_mappings_) return;
  if (const LockGuard locked(lock_); locked) return Push(mapping);
  problem_ = "a mapping could not be recorded";
}

void HeapRecord::RemoveMappings(AddressRange range) {
  if (!records_mappings_) return;
  const LockGuard locked(lock_);
  if (!locked) problem_ = "a mapping could not be recorded";
  for (size_t number = locked ? mapping_count_ : 0; number-- != 0;) {
    const RecordedMapping old = mappings_[number];
    if (old.range.start >= range.end() || range.start >= old.range.end()) continue;
    mappings_[number] = mappings_[--mapping_count_];
    if (old.range.start < range.start)
      Push({{old.range.start, range.start - old.range.start}, old.return_address, old.anonymous});
    if (range.end() < old.range.end())
      Push({{range.end(), old.range.end() - range.end()}, old.return_address, old.anonymous});
  }
}

void HeapRecord::BeginMove() {
  if (own_moves++ != 0) return;
  for (int pauses = 0; ++moves_, paused_ && pauses < kMaxPausesForCopy;) {
    --moves_;
    const ErrnoSaver keep;
    for (; paused_ && pauses < kMaxPausesForCopy; ++pauses) SleepMicroseconds(kPauseMicroseconds);
  }
}

void HeapRecord::EndMove() {
  if (--own_moves == 0) --moves_;
}

HeapRecord::Pause::Pause(HeapRecord& record) : record_(record) {
  record_.paused_ = true;
  for (int pauses = 0; record_.moves_ != 0 && pauses < kMaxPausesForMoves; ++pauses)
    SleepMicroseconds(kPauseMicroseconds);
  locked_ = record_.moves_ == 0 && record_.lock_.Acquire();
}

HeapRecord::Pause::~Pause() {
  if (locked_) record_.lock_.Release();
  record_.paused_ = false;
}

void HeapRecord::AfterUnload() {
  static std::atomic<uint64_t> epoch{0};
  if (!has_begun_ || epoch.exchange(UnloadEpoch::Get()) == UnloadEpoch::Get()) return;
  const LoadedCode loaded;
  for (uint32_t origin = 1; origin < origins.end(); ++origin) loaded.ForgetUnloaded(origins[origin]);
}

// Other threads' calls never end in a child.
void HeapRecord::AfterForkInChild() {
  paused_ = false;
  moves_ = own_moves != 0 ? 1 : 0;
  lock_.Release();
}

}  // namespace cudaledger::preload::holders
