// The names and marks that the program gives to single handles.
#pragma once

#include "format/annotations.h"
#include "preload/base/flat_map.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// Must be made in zeroed memory.
class Labels {
 public:
  explicit Labels(LedgerFile& file) : table_(file, LedgerFile::kOptional) {}

  // Applies `change(label)` to the label of the live handle in `slot`. False if there is no room.
  template <class Change>
  bool Update(uint32_t slot, const format::Handle& handle, Change change) {
    const LockGuard locked(lock_);
    if (!locked) return false;
    uint32_t* number = by_slot_.Insert({slot});
    if (number == nullptr || (*number == 0 && table_.Take({number, 1}) == 0)) return false;
    format::Label& record = table_[*number];
    format::Label label = record;
    if (!label.Fits(handle)) label = {0, slot, handle.value, handle.time_and_flag, 0, {}, {}};
    change(label);
    Unpublish(record);
    Publish(record, label);
    return true;
  }

  bool IsKept(uint32_t slot, const format::Handle& handle) {
    const LockGuard locked(lock_);
    if (!locked) return false;
    const uint32_t* number = by_slot_.Find({slot});
    return number != nullptr && *number != 0 && table_[*number].Fits(handle) && table_[*number].kept != 0;
  }

  // Takes no lock.
  template <class Visitor>
  void ForEach(Visitor visit) const {
    for (uint32_t number = 1, end = table_.end(); number < end; ++number) {
      if (table_[number].checksum != 0) visit(table_[number]);
    }
  }

 private:
  Lock lock_;
  Table<format::Label> table_;
  FlatMap<Key, uint32_t> by_slot_;
};

}  // namespace cudaledger::preload
