// Sums over holders.
#include "analyzer/model/holder.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace cudaledger::analyzer {

void MergeHolders(std::vector<Holder>& holders) {
  std::ranges::stable_sort(holders, std::greater(),
                           [](const Holder& each) { return std::tie(each.time_us, each.bytes); });
  std::vector<Holder> merged;
  std::map<std::tuple<format::Holding::Type, std::string, std::string>, size_t> known;
  for (Holder& holder : holders) {
    const auto [same, fresh] = known.try_emplace({holder.type, holder.path, holder.file}, merged.size());
    if (fresh) {
      merged.push_back(std::move(holder));
    } else {
      merged[same->second].count += holder.count;
      merged[same->second].bytes += holder.bytes;
    }
  }
  std::ranges::stable_sort(merged, std::greater(),
                           [](const Holder& each) { return std::tie(each.bytes, each.count); });
  holders = std::move(merged);
}

}  // namespace cudaledger::analyzer
