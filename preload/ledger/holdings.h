// The results of the searches for holders.
#pragma once

#include "format/holders.h"
#include "preload/base/flat_map.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// Must be made in zeroed memory. Only the one search that is under way may use it. A new result is written
// beside the old one, which counts until Commit.
class Holdings {
 public:
  explicit Holdings(LedgerFile& file)
      : file_(file),
        searches_(file, LedgerFile::kOptional),
        holdings_(file, LedgerFile::kOptional),
        lost_(file, LedgerFile::kOptional) {}

  format::SearchRequests& requests() const {
    static_assert(sizeof(format::Header) <= format::SearchRequests::kOffset);
    return *reinterpret_cast<format::SearchRequests*>(reinterpret_cast<char*>(&file_.header()) +
                                                      format::SearchRequests::kOffset);
  }

  // How many handles the site had at the search that last covered it.
  uint64_t CountAtLastSearch(format::SiteId site) const;

  // These are false if there is no room. A site's earlier records go once it has a new Holding.
  bool Add(format::Holding holding);
  bool AddLost(format::SiteId site, const format::LostHandle& lost);
  void Commit(const format::Search& search);

 private:
  struct Written {
    format::SiteId site;
    uint32_t search;
    uint32_t slot;
    bool is_lost;
  };
  struct SiteState {
    uint32_t search;
    uint64_t count;
  };

  LedgerFile& file_;
  Table<format::Search> searches_;
  Table<format::Holding> holdings_;
  Table<format::LostHandle> lost_;
  uint32_t committed_ = 0;
  uint32_t search_slot_ = 0;
  PrivateVector<Written> written_;
  FlatMap<Key, SiteState> sites_;
};

}  // namespace cudaledger::preload
