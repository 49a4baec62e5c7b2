// The tables of the history. They give way to the others: a lack of room here is no gap in tracking.
#pragma once

#include "format/history.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

class HistoryStore {
 public:
  explicit HistoryStore(LedgerFile& file) : tables_{{file}, {file}, {file}, {file}, {file}} {}

  // The first of `count` adjacent empty slots, or 0.
  template <class Record>
  uint32_t Take(uint32_t count) {
    return static_cast<Part<Record>&>(tables_).table.TakeRun(count);
  }
  template <class Record>
  Record& At(uint32_t number) {
    return static_cast<Part<Record>&>(tables_).table[number];
  }

 private:
  template <class Record>
  struct Part {
    // NOLINTNEXTLINE(google-explicit-constructor)
    Part(LedgerFile& file) : table(file, LedgerFile::kOptional) {}
    Table<Record> table;
  };
  struct Tables : Part<format::LatestValue>,
                  Part<format::ConstantSeries>,
                  Part<format::Series>,
                  Part<format::OtherProcesses>,
                  Part<format::Peak> {};

  Tables tables_;
};

}  // namespace cudaledger::preload
