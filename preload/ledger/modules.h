// Turns addresses into a module and an offset, and records each module once.
#pragma once

#include "preload/elf/loaded_object.h"
#include "preload/ledger/strings.h"

namespace cudaledger::preload {

class Modules {
 public:
  struct Place {
    format::ModuleId module;
    uint64_t offset;
  };

  Modules(LedgerFile& file, Strings& strings) : strings_(strings), table_(file) {}

  // Calls the loader, so no lock may be held.
  Place Locate(uintptr_t address, uint64_t epoch);

  const format::Module& operator[](format::ModuleId module) const { return table_[module]; }
  // The address of a place, if its module is still loaded; else 0.
  uintptr_t AddressOf(Place place);
  uint32_t end() const { return table_.end(); }

 private:
  struct Range {
    uintptr_t start;
    uintptr_t size;
    uintptr_t bias;
    format::ModuleId module;
  };

  format::ModuleId Intern(const LoadedObject& object);

  Strings& strings_;
  Table<format::Module, format::ModuleId> table_;
  Lock lock_;
  FlatMap<Key, format::ModuleId> by_identity_;
  FlatMap<Key, uintptr_t> last_bias_;
  uint64_t epoch_ = 0;
  PrivateVector<Range> ranges_;
};

}  // namespace cudaledger::preload
