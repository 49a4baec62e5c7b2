// The program's named checkpoints, in bounded space.
#pragma once

#include "format/annotations.h"
#include "preload/base/flat_map.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// Must be made in zeroed memory.
class Checkpoints {
 public:
  explicit Checkpoints(LedgerFile& file) : table_(file, LedgerFile::kOptional) {}

  // A name that is there already moves, but never back.
  void Mark(std::string_view name, uint64_t time_us);

 private:
  // The first names stay, since warm-up ends early. The others give way to newer ones in turn.
  static constexpr uint32_t kPermanent = 1024;
  static constexpr uint32_t kMaxCheckpoints = 4096;

  uint32_t TakeSlot();

  Lock lock_;
  Table<format::Checkpoint> table_;
  FlatMap<Key, uint32_t> by_name_;
  uint32_t marks_ = 0;
  uint32_t replaced_ = 0;
};

}  // namespace cudaledger::preload
