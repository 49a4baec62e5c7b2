// The mapped file, which hands out blocks and grows without moving any.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

#include "format/layout.h"
#include "preload/base/lock.h"
#include "preload/base/private_memory.h"
#include "preload/base/text.h"

namespace cudaledger::preload {

class LedgerFile {
 public:
  // Optional blocks get at most a quarter of the size limit, and it is no gap if there is no room for one.
  enum Need : bool { kRequired, kOptional };

  // Maps the new, empty file `fd`, which the caller then closes; or private memory if `fd` is -1.
  // Returns an errno value, or 0.
  int Start(int fd, const format::Identity& identity, uint64_t size_limit);
  void Abandon();

  // The records' space in a new block, or null if there is no room.
  char* NewBlock(const char* table, uint32_t first, uint32_t record_size, uint32_t checksummed_size,
                 Need need);

  format::Header& header() const { return *header_; }
  format::Status& status() const { return header_->status; }

  void NoteGap(format::TrackingGap gap);
  uint32_t gaps() const { return gaps_.load(std::memory_order_relaxed); }
  int growth_error() const { return growth_error_; }

  // Where the file is now. False if it was deleted, or part of the ledger is in memory only.
  bool Locate(Path& path);
  void SetPath(std::string_view path) { path_.Assign(path); }
  bool CopyTo(int fd);
  // Call before a fork. Children then inherit a mapping of the file that cannot be read or written, by which
  // the analyzer finds those that outlive this process.
  void MarkChildren();

 private:
  struct Extent {
    char* start;
    size_t size;
  };

  int Extend(int fd, size_t bytes);
  bool Grow(Need need);

  Lock lock_;  // Held while the file grows, which takes as long as the disk does.
  format::Header* header_ = nullptr;
  PrivateVector<Extent> extents_;
  uint64_t size_ = 0;
  uint64_t size_limit_ = 0;
  uint64_t blocks_ = 0;
  uint64_t optional_blocks_ = 0;
  std::atomic<bool> in_memory_{false};
  std::atomic<bool> children_marked_{false};
  dev_t device_ = 0;
  ino_t inode_ = 0;
  time_t failed_at_[2] = {};  // By Need.
  std::atomic<int> growth_error_{0};
  std::atomic<uint32_t> gaps_{0};
  Path path_to_grow_;
  Lock path_lock_;
  Path path_;
};

}  // namespace cudaledger::preload
