// Failed calls, counted by site in bounded space.
#pragma once

#include "preload/ledger/sites.h"

namespace cudaledger::preload {

class Errors {
 public:
  Errors(LedgerFile& file, Strings& strings, Sites& sites)
      : strings_(strings), sites_(sites), errors_(file), holders_(file) {}

  // Whether the next such error would be the first, whose details are kept.
  bool IsNew(format::ErrorType type, const format::Error& error);
  void Add(format::ErrorType type, format::Error error);

  // Takes room for the first few now: a ledger often fills up just as calls begin to fail.
  void Reserve() {
    errors_.Reserve();
    holders_.Reserve();
  }
  uint32_t end() const { return errors_.end(); }
  const format::Error& operator[](uint32_t number) const { return errors_[number]; }

 private:
  struct Entry {
    format::ErrorId error;
    uint32_t holders[2];  // The newer first.
    uint64_t holders_time_us;
  };

  void RecordHolders(Entry& entry, uint64_t time_us);

  Strings& strings_;
  Sites& sites_;
  Table<format::Error, format::ErrorId> errors_;
  Table<format::TopSites> holders_;
  Lock lock_;
  FlatMap<Key, Entry> by_site_;
};

}  // namespace cudaledger::preload
