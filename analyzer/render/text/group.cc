// Fits any number of ranks on a screen.
#include <fmt/format.h>

#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

// Without --top, blocks are shown in full until they have used this many lines, then one to a line up to the
// second number.
constexpr size_t kGroupLinesInFull = 12;
constexpr size_t kGroupLinesInAll = 22;
constexpr size_t kMaxOfASort = 3;

// Prints the first few, and counts the rest.
template <class Items, class Print>
void PrintFirst(Page& page, const Items& items, size_t most, std::string_view noun, Print print) {
  for (size_t i = 0; i < items.size() && i < most; ++i) print(items[i]);
  if (items.size() > most) {
    page.Line(fmt::format("... and {}.", Count(items.size() - most, fmt::format("more {}", noun))),
              Page::kFaint);
  }
}

// The longest-lived comes first, and speaks for all.
std::string DescribeSharedEnding(const Processes& ending) {
  const uint64_t longest_us = ending.front()->duration_us;
  const bool alike = std::ranges::all_of(
      ending, [&](const Process* process) { return process->duration_us >= longest_us - longest_us / 10; });
  return "each " + DescribeEnding(*ending.front()) + (alike ? "" : " (the longest)");
}

void PrintHeading(Page& page, const Group& group) {
  const Process& first = *group.processes.front();
  const std::string processes = Count(group.processes.size(), "process", "processes");
  std::string size = group.ranked() ? Count(group.places, "rank") : processes;
  if (group.processes.size() == 1) size = WhoExactly(group, first);
  if (group.ranked() && group.processes.size() != group.places) size += " in " + processes;
  if (group.hosts > 1) size += " on " + Count(group.hosts, "host");
  if (group.ranked() && !first.rank_info.job.empty()) size += ", job " + first.rank_info.job;
  if (group.restarts != 0) size += ", " + Count(static_cast<uint64_t>(group.restarts), "restart");
  const std::string ending = group.endings.size() != 1 ? ""
                             : group.processes.size() == 1
                                 ? " " + DescribeEnding(first)
                                 : "; " + DescribeSharedEnding(group.endings.front());
  page.Labelled(
      "cudaledger: ", Page::kStrong,
      fmt::format("{} ({}){}", group.mixed ? "programs without findings" : CommandOf(first, page.options()),
                  size, ending));
}

void PrintEndings(Page& page, const Group& group) {
  if (group.endings.size() == 1) return;
  PrintFirst(page, group.endings, kMaxOfASort + 1, "ending", [&](const Processes& ending) {
    const Process& longest = *ending.front();
    const bool earlier = group.ranked() && group.AttemptOf(longest) < group.restarts;
    page.Line(
        ending.size() == 1
            ? fmt::format("  {} {}", WhoExactly(group, longest), DescribeEnding(longest))
            : fmt::format("  {}{}: {}", Who(group, ending),
                          earlier ? fmt::format(", before restart {}", group.AttemptOf(longest) + 1) : "",
                          DescribeSharedEnding(ending)));
  });
}

void PrintDifferences(Page& page, const Group& group) {
  PrintFirst(page, group.differences, kMaxOfASort, "difference", [&](const Difference& difference) {
    const Process& first = *difference.processes.front();
    const std::string who =
        difference.processes.size() == 1 ? WhoExactly(group, first) : Who(group, difference.processes);
    page.Labelled("DIFFERS", Page::kWarning, fmt::format("  {}: {}", who, ReasonsOf(difference)));
  });
}

// "on 2 of 8 ranks (ranks 3, 5)".
template <class Item>
std::string Spread(const Group& group, const Merged<Item>& merged) {
  const std::string how_many = OnHowMany(group, merged.places);
  return merged.places == group.places ? how_many
                                       : fmt::format("{} ({})", how_many, Who(group, merged.processes));
}

template <class Item>
void PrintSpread(Page& page, const Group& group, const Merged<Item>& merged) {
  const std::string shown = WhoExactly(group, *merged.shown.process);
  if (merged.processes.size() == 1)
    return page.Line(fmt::format("  Seen {}: only {}.", OnHowMany(group, 1), shown), Page::kStrong);
  const std::string sum = merged.bytes != 0 ? ", " + Size(merged.bytes) + " in all"
                          : merged.count != 0 && merged.count != merged.processes.size()
                              ? ", " + Number(merged.count) + " in all"
                              : "";
  page.Line(fmt::format("  Seen {}{}; shown for {}.", Spread(group, merged), sum, shown), Page::kStrong);
  if (!merged.far_more.empty()) {
    page.Line(fmt::format("  Far more {} {} than the usual {}{}.", group.ranked() ? "on" : "in",
                          Who(group, merged.far_more), Number(merged.usual_count),
                          merged.usual_bytes != 0 ? " (" + Size(merged.usual_bytes) + ")" : ""));
  }
  if (!merged.growing.empty() && merged.growing.size() != merged.processes.size())
    page.Line(
        fmt::format("  It grows only {} {}.", group.ranked() ? "on" : "in", Who(group, merged.growing)));
}

class Blocks {
 public:
  Blocks(Page& page, const Group& group) : page_(page), group_(group), start_(page.lines()) {}

  void Print() {
    const std::vector<Merged<Finding>>& findings = group_.findings;
    for (size_t rank = 0; const Merged<Error>& error : group_.errors) {
      if (LeadsReport(*error.shown.item)) Show(rank++, 1, error);
    }
    size_t next = 0;
    for (; next < findings.size() && IsUrgent(findings[next]); ++next) Show(next, 2, findings[next]);
    // What is merely in use must not crowd out what grows.
    const bool has_worse = next != 0 || group_.diagnoses.front().front()->diagnosis.IsGrowth();
    for (size_t rank = 0; const Merged<Error>& error : group_.errors) {
      if (error.shown.item->IsMisuse()) Show(rank++, 1, error);
    }
    for (; next < findings.size(); ++next) {
      const auto [process, finding] = findings[next].shown;
      Show(next, 2, findings[next], has_worse && IsSteady(*process, *finding));
    }
    for (size_t rank = 0; const Merged<Error>& error : group_.errors) {
      if (!error.shown.item->IsMisuse() && !LeadsReport(*error.shown.item)) Show(rank++, 1, error);
    }
    page_.Omitted(omitted_);
    if (page_.lines() != start_) page_.BlankLine();
  }

 private:
  // The first `assured` of a sort are always shown. A minor one takes one line.
  template <class Item>
  void Show(size_t rank, size_t assured, const Merged<Item>& merged, bool minor = false) {
    const std::optional<size_t> top = page_.options().top;
    const size_t used = page_.lines() - start_;
    if (top ? rank >= *top : rank >= assured && used >= kGroupLinesInAll) {
      ++omitted_;
    } else if (top || (!minor && (rank == 0 || used < kGroupLinesInFull))) {
      spread_.clear();
      PrintBlock(page_, *merged.shown.process, *merged.shown.item);
      PrintSpread(page_, group_, merged);
    } else {
      if (spread_.empty()) page_.BlankLine();
      std::string spread = Spread(group_, merged);
      if (!merged.far_more.empty()) spread += ", far more for " + Who(group_, merged.far_more);
      if (spread != spread_)
        page_.Line(fmt::format("{} {}:", used == 0 ? "Seen" : "Also", spread), Page::kStrong);
      spread_ = spread;
      PrintBriefly(page_, *merged.shown.process, *merged.shown.item);
    }
  }
  Page& page_;
  const Group& group_;
  const size_t start_;
  size_t omitted_ = 0;
  std::string spread_;  // Of the last brief line.
};

void PrintHeldTotals(Page& page, const Group& group) {
  std::vector<std::string> parts;
  for (const Merged<HeldTotal>& total : group.held) {
    const HeldTotal& most = *total.shown.item;
    if (total.far_more.empty()) continue;
    parts.push_back(fmt::format("{} by {} on {}, against the usual {}", Size(most.bytes), most.held_by.name,
                                Who(group, total.far_more), Size(total.usual_bytes)));
  }
  if (!parts.empty()) page.Line(fmt::format("Kept on purpose: {}.", fmt::join(parts, "; ")));
}

void PrintDiagnoses(Page& page, const Group& group) {
  for (size_t i = 0; i < group.diagnoses.size() && i < kMaxOfASort; ++i) {
    const Processes& alike = group.diagnoses[i];
    const Process& worst = *alike.front();
    const bool too_short = worst.diagnosis.causes.front().type == Cause::kTooShort;
    if (worst.cuda_failed_to_start) continue;
    // A rank that ran too briefly to tell adds nothing to what the others show.
    if (too_short && i != 0) continue;
    if (i != 0) {
      if (const std::string sentence = ClosingSentence(worst); !sentence.empty())
        page.Labelled(fmt::format("For {}: ", Who(group, alike)), Page::kStrong, sentence);
      continue;
    }
    if (!too_short && (group.diagnoses.size() > 1 || !IsUneventful(worst))) {
      page.BlankLine();
      page.Line(fmt::format("Memory of {}{}:", WhoExactly(group, worst),
                            alike.size() == 1 ? "" : ", standing for " + Who(group, alike)),
                Page::kStrong);
    }
    PrintMemoryAndClosing(page, worst);
  }
}

}  // namespace

void PrintMissingRanks(Page& page, const Group& group) {
  if (group.missing.empty()) return;
  page.Labelled("MISSING", Page::kWarning,
                fmt::format("  {} of {}: no ledger here. It may be on another host, or CUDA was not used.",
                            Ranks(group.missing), group.world_size));
}

void PrintGroup(Page& page, const Group& group) {
  PrintHeading(page, group);
  PrintEndings(page, group);
  PrintMissingRanks(page, group);
  PrintDifferences(page, group);
  Blocks(page, group).Print();
  PrintFirst(page, group.risen, kMaxOfASort, "rise", [&](const Merged<Finding>& line) {
    PrintRise(page, *line.shown.process, *line.shown.item, " " + Spread(group, line));
  });
  if (!group.risen.empty()) page.BlankLine();
  PrintFirst(page, group.strays, 1, "stray context", [&](const Merged<Context>& stray) {
    page.Line(fmt::format("Seen {}{}:", Spread(group, stray),
                          stray.bytes != 0 ? ", about " + Size(stray.bytes) + " in all" : ""),
              Page::kStrong);
    PrintContext(page, *stray.shown.item);
  });
  PrintHeldTotals(page, group);
  PrintFirst(page, group.notes, kMaxOfASort + 1, "note", [&](const Merged<std::string>& note) {
    page.Line(*note.shown.item +
              (note.places == group.places ? "" : " (" + Who(group, note.processes) + ")"));
  });
  PrintDiagnoses(page, group);
}

void PrintGroupBriefly(Page& page, const Group& group) {
  PrintHeading(page, group);
  PrintMissingRanks(page, group);
  if (!group.findings.empty()) {
    PrintBriefly(page, *group.findings.front().shown.process, *group.findings.front().shown.item);
  } else if (!group.errors.empty()) {
    PrintBriefly(page, *group.errors.front().shown.process, *group.errors.front().shown.item);
  } else if (!IsIdle(group)) {
    PrintClosingSentence(page, *group.diagnoses.front().front());
  }
}

}  // namespace cudaledger::analyzer
