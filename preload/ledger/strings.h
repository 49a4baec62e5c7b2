// The ledger's strings and metadata, each stored once.
#pragma once

#include <string_view>

#include "preload/base/flat_map.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

class Strings {
 public:
  explicit Strings(LedgerFile& file) : strings_(file), metadata_(file) {}

  // 0 for the empty string, or if there is no room. A very long string is cut.
  format::StringId Intern(std::string_view text);
  std::string_view operator[](format::StringId id) const;

  void AddMetadata(std::string_view key, std::string_view value);

 private:
  Lock lock_;
  Table<format::StringHeader> strings_;
  Table<format::Metadata> metadata_;
  FlatMap<Key, format::StringId> by_hash_;
  FlatMap<Key, bool> known_metadata_;
};

}  // namespace cudaledger::preload
