// Queries on a group, and ranges of ranks.
#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

bool NeedsAttention(const Group& group) {
  return !group.findings.empty() || !group.errors.empty() || !group.strays.empty() ||
         !group.missing.empty() || !group.risen.empty() ||
         group.diagnoses.front().front()->diagnosis.IsGrowth();
}

bool IsIdle(const Group& group) {
  return !NeedsAttention(group) && group.notes.empty() && group.endings.size() == 1 &&
         std::ranges::all_of(group.processes, [](const Process* process) {
           return process->sites.empty() && process->contexts.empty() && !process->peak;
         });
}

std::vector<RankRange> RangesOf(const Processes& processes) {
  std::set<int> ranks;
  for (const Process* process : processes) {
    if (process->rank_info.rank) ranks.insert(*process->rank_info.rank);
  }
  std::vector<RankRange> ranges;
  for (const int rank : ranks) {
    if (ranges.empty() || ranges.back().last != rank - 1) ranges.push_back({rank, rank});
    ranges.back().last = rank;
  }
  return ranges;
}

size_t CountOf(const std::vector<RankRange>& ranges) {
  size_t count = 0;
  for (const RankRange& range : ranges) count += static_cast<size_t>(range.last - range.first) + 1;
  return count;
}

}  // namespace cudaledger::analyzer
