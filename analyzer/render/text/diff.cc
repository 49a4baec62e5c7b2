// A comparison as text: the answer, the two sides, then what rose and what fell.
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/page.h"
#include "analyzer/render/text/text.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kCallersOfChange = 2;
// A block is begun only before these many lines have been printed.
constexpr size_t kChangeLinesInFull = 14;
constexpr size_t kChangeLinesInAll = 20;

std::string DeltaText(const KindInfo& kind, const Delta& delta) {
  const Totals &before = delta.before, &after = delta.after;
  const uint64_t count = Whole(std::abs(delta.count()));
  std::string text = count == 0 ? Count(after.count, kind.singular, kind.plural)
                                : (delta.count() > 0 ? "+" : "-") + Count(count, kind.singular, kind.plural);
  if (kind.Is(kSampled)) text = count == 0 ? "host heap, by estimate" : "about " + text;
  if (delta.bytes() != 0) text += ", " + SignedSize(delta.bytes(), true);
  if (delta.direction() != Delta::kLarger && delta.direction() != Delta::kSmaller) return text;
  std::vector<std::string> ends;
  if (count != 0) ends.push_back(fmt::format("{} to {}", Number(before.count), Number(after.count)));
  if (delta.bytes() != 0) {
    ends.push_back(fmt::format("{} to {}", Size(before.bytes + before.owned_bytes),
                               Size(after.bytes + after.owned_bytes)));
  }
  return fmt::format("{} ({})", text, fmt::join(ends, ", "));
}

std::string Answer(const Changes& changes) {
  size_t lines[std::size(Delta::kNames)] = {};
  double count = 0, bytes = 0, heap = 0;
  for (const LineChange& line : changes.lines) {
    if (line.explained) continue;
    ++lines[line.delta.direction()];
    if (line.sites.front().site().kind->Is(kSampled)) {
      heap += line.delta.bytes();
      continue;
    }
    count += line.delta.count();
    bytes += line.sites.front().site().kind->Is(kBorrowed) ? 0 : line.delta.bytes();
  }
  std::vector<std::string> parts;
  for (size_t direction = 0; direction < Delta::kSame; ++direction) {
    if (lines[direction] != 0)
      parts.push_back(fmt::format("{} {}", Number(lines[direction]), Delta::kNames[direction]));
  }
  const double elapsed = changes.elapsed_seconds.value_or(0);
  const std::string time =
      elapsed > 0 ? " in " + Duration(static_cast<uint64_t>(std::min(elapsed, 1e12) * 1e6)) : "";
  if (!parts.empty()) {
    return fmt::format("{}; {}{} and {}{}{}", fmt::join(parts, ", "), count < 0 ? "-" : "+",
                       Count(Whole(std::abs(count)), "handle"), SignedSize(bytes, true),
                       heap != 0 ? ", with about " + SignedSize(heap, true) + " of host heap" : "", time);
  }
  if (!WarningsOf(*changes.after).empty())
    return "no verdict: nothing that was not suppressed changed" + time;
  if (!IsConclusive(*changes.before) || !IsConclusive(*changes.after))
    return "no verdict: nothing that was tracked changed" + time;
  return (changes.after->filtered ? "nothing that matches the filters changed"
                                  : "no line holds more or less") +
         time;
}

void PrintGaps(Page& page, std::string_view side, const Report& report) {
  const auto say = [&](std::string_view what) {
    page.Labelled("INCOMPLETE", Page::kAlarm, fmt::format("  {}: {}", side, what));
  };
  std::ranges::for_each(report.unreadable, say);
  for (const Process& process : report.processes) {
    if (process.cuda_failed_to_start) say("CUDA failed to start");
    for (const TrackingGap& gap : process.gaps) say(gap.cause);
  }
}

void PrintSide(Page& page, std::string_view side, const Report& report) {
  const Process& first = report.processes.front();
  std::string text =
      fmt::format("{} (pid {}) {}", CommandOf(first, page.options()), first.pid, DescribeEnding(first));
  if (report.processes.size() > 1)
    text += ", and " + Count(report.processes.size() - 1, "more process", "more processes");
  page.Line(fmt::format("  {}: {}", side, text), Page::kFaint);
}

void PrintLine(Page& page, const Changes& changes, const LineChange& line, bool in_full) {
  const Site& site = line.sites.front().site();
  const Delta& delta = line.delta;
  const std::string label = absl::AsciiStrToUpper(Delta::kNames[delta.direction()]);
  const Page::Tone tone = delta.rose() ? Page::kAlarm : Page::kGood;
  std::string text = DeltaText(*site.kind, delta);
  if (site.status == Status::kReclaimed) text += ", reclaimed";
  if (!site.held_by.empty()) text += ", kept by " + site.held_by.name;
  if (!in_full) return page.Labelled(label, tone, fmt::format("  {}, {}", text, OneLine(site.stack)));

  if (const double elapsed = changes.elapsed_seconds.value_or(0); elapsed > 0 && delta.rose())
    text += ", " + Rate(delta.count() / elapsed, delta.bytes() / elapsed);
  const auto changed = static_cast<size_t>(std::ranges::count_if(
      line.sites, [](const SiteChange& change) { return change.delta.direction() != Delta::kSame; }));
  if (changed > 1) text += ", at " + Count(changed, "site");
  if (changed == 1 && site.device > 0) text += fmt::format(", device {}", site.device);
  page.BlankLine();
  page.Labelled(label, tone, "  " + text);
  for (size_t i = 0; i < (page.options().all ? changed : 1); ++i) {
    if (page.options().all && changed > 1) page.Line("  " + DeltaText(*site.kind, line.sites[i].delta) + ":");
    page.Stack("made in", line.sites[i].site().stack, kCallersOfChange, site.kind);
  }
}

// It shows growth that is at no site.
void PrintMeasured(Page& page, const Changes& changes) {
  constexpr double kMinShown = 1 << 20;
  std::vector<std::string> parts;
  for (const MemoryChange& memory : changes.memory) {
    if (std::abs(memory.after - memory.before) < kMinShown) continue;
    parts.push_back(fmt::format("{} on {} (to {})", SignedSize(memory.after - memory.before, true),
                                memory.device < 0 ? "the host" : fmt::format("device {}", memory.device),
                                SignedSize(memory.after)));
  }
  if (!parts.empty()) page.Line(fmt::format("  measured: {}", fmt::join(parts, ", ")));
}

void PrintRemarks(Page& page, const Changes& changes) {
  for (const bool misuse : {true, false}) {
    const uint64_t before = CountErrors(*changes.before, misuse), after = CountErrors(*changes.after, misuse);
    if (before == after) continue;
    page.Line(fmt::format("{} went from {} to {}; `cudaledger report` shows them.",
                          misuse ? "Misused releases" : "Failed creates", Number(before), Number(after)));
  }
  if (changes.suppressed != 0) page.Line("Suppressed: changes at " + Count(changes.suppressed, "site") + ".");
  for (const std::string& warning : WarningsOf(*changes.after))
    page.Line("Warning: " + warning, Page::kWarning);
  if (changes.uncertain != 0) {
    page.Line(
        fmt::format("Warning: {} on changed lines matched only by call and size, so a new leak could stand "
                    "in place of one that was fixed.",
                    Count(changes.uncertain, "site")),
        Page::kWarning);
  }
  if (changes.nameless_unmatched)
    page.Line("Sites without names cannot be matched across builds, so one may show as both new and gone.");
  if (changes.elapsed_seconds.value_or(0) < 0)
    page.Line("Warning: NEW is earlier than OLD, so growth shows as a fall.", Page::kWarning);
}

}  // namespace

void RenderDiffText(const Changes& changes, const RenderOptions& options, std::ostream& out) {
  Page page(out, options);
  PrintGaps(page, "old", *changes.before);
  PrintGaps(page, "new", *changes.after);
  page.Labelled("cudaledger: ", Page::kStrong, Answer(changes));
  PrintSide(page, "old", *changes.before);
  PrintSide(page, "new", *changes.after);
  PrintMeasured(page, changes);

  const bool unlimited = options.all || options.top;
  size_t shown = 0, omitted = 0;
  bool brief = false;
  for (const LineChange& line : changes.lines) {
    if (line.delta.direction() == Delta::kSame || (line.explained && !options.all)) continue;
    if (options.top ? shown >= *options.top : !unlimited && shown != 0 && page.lines() >= kChangeLinesInAll) {
      ++omitted;
      continue;
    }
    if (shown++ != 0 && !unlimited && page.lines() >= kChangeLinesInFull && !std::exchange(brief, true))
      page.BlankLine();
    PrintLine(page, changes, line, !brief);
  }
  if (omitted != 0)
    page.Line(fmt::format("... and {}. --all lists them.", Count(omitted, "more change")), Page::kFaint);
  PrintRemarks(page, changes);
}

}  // namespace cudaledger::analyzer
