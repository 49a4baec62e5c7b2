// The processes of one job or program, with what they have in common merged. It points into a report.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/findings/held_totals.h"
#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

using Processes = std::vector<const Process*>;

// Equal things of several processes.
template <class Item>
struct Merged {
  struct Case {
    const Process* process;
    const Item* item;
  };

  Case shown{};  // The worst.
  Processes processes;
  // A place is a rank, with its children and its restarts, or else a process.
  size_t places = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  // What the median place has, and the processes with far more.
  uint64_t usual_count = 0;
  uint64_t usual_bytes = 0;
  Processes far_more;
  Processes growing;
};

// Processes that stand out from their group for the same reasons.
struct Difference {
  enum Reason : uint8_t { kGrows, kFinding, kMore, kError, kKeepsMore, kEnding, kIncomplete };
  static constexpr const char* kNames[] = {"grows",      "finding", "far_more",  "error",
                                           "keeps_more", "ending",  "incomplete"};

  Processes processes;
  std::vector<Reason> reasons;
};

struct RankRange {
  int first;
  int last;
};

struct Group {
  bool ranked() const { return !mixed && processes.front()->member.rank.has_value(); }
  // How many restarts came before it. Under torchrun this can be more than its restart count.
  int AttemptOf(const Process& process) const {
    const auto found = attempts.find(&process);
    return found == attempts.end() ? process.member.restart : found->second;
  }

  Processes processes;  // By rank.
  bool mixed = false;   // Of several programs, none of which has a finding.
  size_t places = 0;
  size_t hosts = 0;
  int world_size = 0;
  int restarts = 0;
  std::map<const Process*, int> attempts;  // Empty unless the group is one torchrun launch.
  std::vector<RankRange> missing;

  std::vector<Merged<Finding>> findings;  // The most important first.
  std::vector<Merged<Error>> errors;      // Misuse first.
  std::vector<Merged<Context>> strays;
  std::vector<Merged<Gap>> gaps;
  std::vector<Merged<std::string>> notes;
  std::vector<Merged<Kept>> kept;
  // In each of these the one to show comes first.
  std::vector<Processes> endings;      // The latest attempt's first, then the most common.
  std::vector<Processes> conclusions;  // Growth first, then what may be growth, then what rose once.
  std::vector<Difference> differences;

  std::vector<std::vector<Kept>> kept_by_process;  // What `kept` points into.
};

// The program's name wherever it is installed, and an interpreter's script.
std::string ProgramOf(const Process& process);

// The groups with findings come first.
std::vector<Group> GroupsOf(const Report& report);

// Whether it has a finding or an error, grows, or lacks a rank.
bool NeedsAttention(const Group& group);

// Whether it only asked about devices, as a launcher does.
bool IsIdle(const Group& group);

// Of the processes' ranks.
std::vector<RankRange> RangesOf(const Processes& processes);
size_t CountOf(const std::vector<RankRange>& ranges);

}  // namespace cudaledger::analyzer
