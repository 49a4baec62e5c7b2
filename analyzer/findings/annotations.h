// Looks up what the program said about its handles: names, marks and pool blocks.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

class Annotations {
 public:
  explicit Annotations(const Ledger& ledger);

  // Null if it has none.
  const format::Label* LabelOf(uint32_t slot, const format::Handle& handle) const;
  // How many of the handle's bytes are handed out as pool blocks.
  uint64_t Lent(const format::Handle& handle, const KindInfo& kind) const;
  // Whether a site may have had a handle reclaimed that was made at or after a time.
  bool ReclaimedSince(format::SiteId site, uint64_t time_us) const;

 private:
  struct Block {
    uint64_t start;
    uint64_t bytes;
    uint64_t bytes_below;
  };

  uint64_t LentBetween(uint64_t start, uint64_t bytes) const;

  absl::flat_hash_map<uint32_t, const format::Label*> labels_;
  absl::flat_hash_map<format::SiteId, uint64_t> newest_reclaimed_;
  std::vector<Block> blocks_;  // By address.
  absl::flat_hash_map<format::ObjectId, uint64_t> lent_by_piece_;
  // By address and size. An entry is used up when it is read, since a block may have a twin in another pool.
  mutable absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint64_t>
      lent_by_block_;  // Of VMM memory, by Handle::object.
};

}  // namespace cudaledger::analyzer
