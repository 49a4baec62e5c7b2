// Lists stay short however many ranks there are.
#include <fmt/format.h>

#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxNamed = 4;

// In the order of Difference::Reason.
constexpr const char* kReasons[] = {"growing",
                                    "a finding that the others lack",
                                    "far more of a finding",
                                    "an error that the others lack",
                                    "far more kept by a library",
                                    "",
                                    "incomplete tracking"};

}  // namespace

std::string Ranks(const std::vector<RankRange>& ranges) {
  size_t left = CountOf(ranges);
  std::string text = left == 1 ? "rank " : "ranks ";
  for (size_t i = 0; i < ranges.size() && i < kMaxNamed; ++i) {
    const auto [first, last] = ranges[i];
    text += fmt::format("{}{}{}", i == 0 ? "" : ", ", first, first == last ? "" : fmt::format("-{}", last));
    left -= CountOf({ranges[i]});
  }
  return left == 0 ? text : fmt::format("{} and {} more", text, Number(left));
}

std::string Who(const Group& group, const Processes& processes) {
  if (group.ranked()) return Ranks(RangesOf(processes));
  if (processes.size() == 1) return WhoExactly(group, *processes.front());
  std::string text = "pids ";
  for (size_t i = 0; i < processes.size() && i < kMaxNamed; ++i)
    text += fmt::format("{}{}", i == 0 ? "" : ", ", processes[i]->pid);
  return processes.size() <= kMaxNamed
             ? text
             : fmt::format("{} and {} more", text, Number(processes.size() - kMaxNamed));
}

std::string WhoExactly(const Group& group, const Process& process) {
  std::string text = fmt::format("pid {}{}", process.pid, group.hosts > 1 ? " on " + process.host : "");
  if (!group.ranked()) return text;
  if (group.AttemptOf(process) < group.restarts)
    text += fmt::format(", before restart {}", group.AttemptOf(process) + 1);
  return fmt::format("rank {} ({})", process.rank_info.rank.value_or(0), text);
}

std::string ReasonsOf(const Difference& difference) {
  std::vector<std::string> reasons;
  reasons.reserve(difference.reasons.size());
  for (const Difference::Reason reason : difference.reasons)
    reasons.push_back(reason == Difference::kEnding ? DescribeEnding(*difference.processes.front())
                                                    : kReasons[reason]);
  return fmt::format("{}", fmt::join(reasons, "; "));
}

std::string OnHowMany(const Group& group, size_t places) {
  return group.ranked()
             ? fmt::format("on {} of {}", Number(places), Count(group.places, "rank"))
             : fmt::format("in {} of {}", Number(places), Count(group.places, "process", "processes"));
}

}  // namespace cudaledger::analyzer
