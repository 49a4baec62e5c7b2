// A table of fixed-size records, spread over blocks of the ledger.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "format/records.h"
#include "preload/storage/ledger_file.h"

namespace cudaledger::preload {

// Fills an empty slot. The checksum goes last, so that a kill at any instruction leaves it empty or whole.
template <class Record>
void Publish(Record& slot, const Record& record) {
  constexpr size_t kChecksumSize = sizeof record.checksum;
  std::memcpy(reinterpret_cast<char*>(&slot) + kChecksumSize,
              reinterpret_cast<const char*>(&record) + kChecksumSize, sizeof record - kChecksumSize);
  __atomic_store_n(&slot.checksum, format::ChecksumOf(&record, format::ChecksummedSize<Record>()),
                   __ATOMIC_RELEASE);
}

template <class Record>
void Unpublish(Record& slot) {
  __atomic_store_n(&slot.checksum, 0, __ATOMIC_RELAXED);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Writes `record` over the older of two slots, so that one of them is whole at every instruction.
template <class Record>
void PublishDoubleBuffered(Record& first, Record& second, Record record) {
  record.version = std::max(first.version, second.version) + 1;
  Record& older = first.version <= second.version ? first : second;
  Unpublish(older);
  Publish(older, record);
}

// Must be made in zeroed memory. Whoever is given a slot number may use the slot without a lock.
template <class Record, class Id = uint32_t>
class Table {
 public:
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it is a constant.
  static constexpr uint32_t kPerBlock = format::kBlockPayload / sizeof(Record);

  explicit Table(LedgerFile& file, LedgerFile::Need need = LedgerFile::kRequired)
      : file_(file), need_(need) {}

  Record& operator[](uint32_t number) const {
    const uint32_t block = number / kPerBlock;
    return chunks_[block / kChunkSize]->blocks[block % kChunkSize][number % kPerBlock];
  }

  // One more than the highest number in use.
  uint32_t end() const { return end_.load(std::memory_order_acquire); }

  // The record's number, or 0 if there is no room.
  Id Add(const Record& record) {
    uint32_t number = 0;
    if (Take({&number, 1}) != 0) Publish((*this)[number], record);
    return Id{number};
  }

  void Remove(uint32_t number) {
    Unpublish((*this)[number]);
    GiveBack({&number, 1});
  }

  // Fills `numbers` with empty slots, and returns how many there was room for.
  size_t Take(std::span<uint32_t> numbers) {
    const LockGuard locked(lock_);
    if (!locked) return 0;
    size_t count = 0;
    for (; count < numbers.size(); ++count) {
      numbers[count] = free_.empty() ? Append(1) : free_.Pop();
      if (numbers[count] == 0) break;
    }
    return count;
  }

  // The first of `count` adjacent slots in one block, or 0.
  uint32_t TakeRun(uint32_t count) {
    const LockGuard locked(lock_);
    return locked ? Append(count) : 0;
  }

  void GiveBack(std::span<const uint32_t> numbers) {
    const LockGuard locked(lock_);
    if (!locked) return;
    for (const uint32_t number : numbers) {
      if (!free_.Push(number)) return;
    }
  }

  // Takes the first block now, while there is sure to be room.
  void Reserve() {
    if (const LockGuard locked(lock_); locked && blocks_ == 0) AddBlock();
  }

 private:
  static constexpr uint32_t kChunkSize = 4096;
  static constexpr uint32_t kChunks = 512;
  static_assert(uint64_t{kChunks} * kChunkSize * kPerBlock <= UINT32_MAX);

  struct Chunk {
    Record* blocks[kChunkSize];
  };

  uint32_t Append(uint32_t count) {
    uint32_t first = end();
    if (first + count > blocks_ * kPerBlock) {
      first = std::max(first, blocks_ * kPerBlock);
      if (!AddBlock()) return 0;
    }
    end_.store(first + count, std::memory_order_release);
    return first;
  }

  bool AddBlock() {
    if (blocks_ == kChunks * kChunkSize) {
      file_.NoteGap(format::TrackingGap::kSizeLimit);
      return false;
    }
    Chunk*& chunk = chunks_[blocks_ / kChunkSize];
    if (chunk == nullptr) chunk = NewPrivate<Chunk>();
    if (chunk == nullptr) {
      if (need_ == LedgerFile::kRequired) file_.NoteGap(format::TrackingGap::kOutOfMemory);
      return false;
    }
    char* block = file_.NewBlock(Record::kTable, blocks_ * kPerBlock, sizeof(Record),
                                 format::ChecksummedSize<Record>(), need_);
    if (block != nullptr) chunk->blocks[blocks_++ % kChunkSize] = reinterpret_cast<Record*>(block);
    return block != nullptr;
  }

  LedgerFile& file_;
  LedgerFile::Need need_;
  Chunk* chunks_[kChunks];
  alignas(64) Lock lock_;
  uint32_t blocks_ = 0;
  std::atomic<uint32_t> end_{1};
  PrivateVector<uint32_t> free_;
};

}  // namespace cudaledger::preload
