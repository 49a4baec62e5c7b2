// Counts the retains and releases of counted handles by site, since CUDA does not say which undoes which.
#pragma once

#include "catalog/kinds.h"
#include "preload/base/flat_map.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// Must be made in zeroed memory. `object` is a Handle::object, or for a primary context its device.
class References {
 public:
  explicit References(LedgerFile& file) : table_(file, LedgerFile::kOptional) {}

  void CountRetain(Kind kind, uint32_t object, format::SiteId site);
  void CountRelease(Kind kind, uint32_t object, format::SiteId site);

 private:
  struct Object {
    format::SiteId first;
    uint32_t references;
  };

  void Count(format::SiteId first, format::SiteId site, format::References::Action action);

  Lock lock_;
  Table<format::References> table_;
  FlatMap<Key, Object> objects_;
  FlatMap<Key, uint32_t> records_;
};

}  // namespace cudaledger::preload
