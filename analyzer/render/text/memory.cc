// The end of a process's report: a line on its memory, or with --all the whole accounts, and the closing
// sentence.
#include <fmt/format.h>

#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/memory_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kLibrariesShown = 5;

std::string Change(double bytes) {
  return bytes <= -0.5 ? SignedSize(-bytes) + " less" : SignedSize(bytes, true);
}

void PrintInFull(Page& page, const MemoryBreakdown& memory) {
  const auto row = [&](const std::string& name, const std::string& bytes, const std::string& growth,
                       const TimeSeries& series) {
    page.Line(fmt::format("{:<44}{:>14}{:>18}  {}", name, bytes, growth, Sparkline(series.mean, 24)));
  };
  page.BlankLine();
  page.Line(fmt::format("{:<44}{:>14}{:>18}", NameOf(memory), "at " + Duration(memory.last_us),
                        "since " + Duration(memory.first_us)),
            Page::kStrong);
  for (const Component& component : memory.components) {
    row(fmt::format("  {}{}", WordsFor(component), component.estimated ? " (estimate)" : ""),
        SignedSize(component.bytes), Change(component.growth), component.series);
  }
  row(!memory.measured    ? "  in all (no NVML figure)"
      : memory.device < 0 ? "  resident"
                          : "  according to NVML",
      SignedSize(memory.bytes), Change(memory.growth), memory.total);
}

void PrintPeak(Page& page, const PeakUse& peak, const std::string& what = "tracked") {
  const auto held = [](const CallAmount& holder) {
    return fmt::format("{} by {}", Size(holder.amount.bytes), OneLine(holder.stack));
  };
  const bool spread = peak.holders.empty() || peak.holders.front().amount.bytes < peak.bytes / 20;
  page.Labelled("Peak      ", Page::kStrong,
                fmt::format("{} {} at {}{}", Size(peak.bytes), what, Duration(peak.time_us),
                            spread ? ", spread over many stacks" : ": " + held(peak.holders.front())));
  for (size_t i = spread ? 0 : 1; i < peak.holders.size() && page.options().all; ++i)
    page.Line("          " + held(peak.holders[i]));
}

void PrintAccounts(Page& page, const Process& process) {
  for (const MemoryBreakdown& memory : process.memory) PrintInFull(page, memory);
  page.BlankLine();
  if (process.peak) PrintPeak(page, *process.peak);
  for (const Pool& pool : process.pools) {
    if (!pool.peak) continue;
    page.Labelled("Cache     ", Page::kStrong,
                  fmt::format("on device {}: {}", pool.device, DescribePool(process, pool)));
    PrintPeak(page, *pool.peak, std::string("in ") + pool.blocks->plural);
  }
}

void PrintMemoryLines(Page& page, const std::vector<MemoryLine>& lines, std::string_view ending = "") {
  for (const MemoryLine& line : lines)
    page.Labelled(line.where + "  ", Page::kStrong, line.text + std::string(ending));
}

void PrintHeap(Page& page, const Process& process) {
  if (process.held_heap.empty()) return;
  // A site may be rising by less than makes it a finding.
  const bool flat = LargestRise(process) == nullptr &&
                    std::ranges::none_of(process.diagnosis.causes, [](const Cause& cause) {
                      return cause.type == Cause::kTooShort || cause.type == Cause::kHost ||
                             cause.type == Cause::kScattered;
                    });
  std::vector<std::string> parts;
  uint64_t rest = 0;
  for (const HeldTotal& each : process.held_heap) {
    if (parts.size() >= kLibrariesShown && !page.options().all) {
      rest += each.bytes;
    } else {
      parts.push_back(fmt::format("~{} ({})", Size(each.bytes), each.held_by.name));
    }
  }
  if (rest != 0) parts.push_back(fmt::format("~{} (others)", Size(rest)));
  page.Labelled(
      "Host heap  ", Page::kStrong,
      fmt::format("{}, by estimate: {}", flat ? "taken once and flat" : "kept", fmt::join(parts, ", ")));
}

}  // namespace

void PrintMemoryAndClosing(Page& page, const Process& process) {
  PrintHeap(page, process);
  if (page.options().all) {
    PrintAccounts(page, process);
  } else if (!IsUneventful(process)) {
    PrintMemoryLines(page, MemoryLines(process));
  } else if (const Diagnosis& diagnosis = process.diagnosis;
             diagnosis.causes.front().type == Cause::kFlat && !diagnosis.drift && !diagnosis.past_rise) {
    if (const std::vector<MemoryLine> lines = MemoryLines(process); !lines.empty())
      return PrintMemoryLines(page, lines, ". Nothing keeps growing.");
  }
  PrintClosingSentence(page, process);
}

void PrintClosingSentence(Page& page, const Process& process) {
  if (const std::string sentence = ClosingSentence(process); !sentence.empty())
    page.Line(sentence, process.diagnosis.IsGrowth() ? Page::kAlarm : Page::kPlain);
}

}  // namespace cudaledger::analyzer
