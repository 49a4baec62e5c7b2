// Gives each breakdown a line or two, or with --all a table.
#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "absl/strings/str_split.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kWidth = 110;
constexpr size_t kDevicesShown = 2;
constexpr size_t kLibrariesShown = 5;
constexpr uint64_t kPeakWorthALine = 1 << 20;
// In the order of Component::Type.
constexpr const char* kComponentWords[] = {
    "before CUDA", "before attaching",      "tracked",
    "contexts",    "kept by pools",         "kernels' stacks",
    "rounding",    "streams and events",    "managed",
    "live heap",   "freed, kept by malloc", "in step with the findings",
    "unexplained"};

void PrintWrapped(Page& page, std::string label, const std::vector<std::string>& words, Page::Tone tone) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty() && label.size() + line.size() + 1 + word.size() > kWidth) {
      page.Labelled(label, tone, std::exchange(line, ""));
      label.assign(label.size(), ' ');
      tone = Page::kPlain;
    }
    line += (line.empty() ? "" : " ") + word;
  }
  page.Labelled(label, tone, line);
}

std::string NameOf(const MemoryBreakdown& memory) {
  return memory.device < 0 ? "Host" : fmt::format("Device {}", memory.device);
}

// For memory that grows, what matters is what the growth is made of.
void PrintBriefly(Page& page, const MemoryBreakdown& memory) {
  const bool growing = memory.trend.verdict == Trend::kGrowing && memory.growth > 0;
  const double Component::*figure = growing ? &Component::part_of_growth : &Component::bytes;
  std::string total = SignedSize(memory.bytes) + (memory.measured ? "" : " known of (no NVML figure)");
  if (growing)
    total += fmt::format(", {} since {}", SignedSize(memory.growth, true), Duration(memory.first_us));
  std::vector<std::string> words{total + ":"};
  for (const Component& component : memory.components) {
    const bool slight = component.*figure <= (growing ? memory.growth : memory.bytes) / 100;
    if (slight && component.type != Component::kUnexplained) continue;
    words.push_back(fmt::format("{}{} {},", component.estimated ? "~" : "", SignedSize(component.*figure),
                                kComponentWords[component.type]));
  }
  words.back().pop_back();
  PrintWrapped(page, fmt::format("{:<10}", NameOf(memory)), words, Page::kStrong);
}

std::string Change(double bytes) {
  return bytes <= -0.5 ? SignedSize(-bytes) + " less" : SignedSize(bytes, true);
}

void PrintInFull(Page& page, const MemoryBreakdown& memory) {
  const auto row = [&](const std::string& name, const std::string& bytes, const std::string& growth,
                       const TimeSeries& series) {
    page.Line(fmt::format("{:<38}{:>14}{:>18}  {}", name, bytes, growth, Sparkline(series.mean, 24)));
  };
  page.BlankLine();
  page.Line(fmt::format("{:<38}{:>14}{:>18}", NameOf(memory), "at " + Duration(memory.last_us),
                        "since " + Duration(memory.first_us)),
            Page::kStrong);
  for (const Component& component : memory.components) {
    row(fmt::format("  {}{}", kComponentWords[component.type], component.estimated ? " (estimate)" : ""),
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

// A cache's buffers say only who happened to enlarge it, so its blocks give the better peak.
void PrintPoolsAndPeak(Page& page, const Process& process) {
  const bool all = page.options().all;
  std::vector<const Pool*> pools;
  double reserved = 0;
  for (const Pool& pool : process.pools) {
    if (!pool.peak) continue;
    pools.push_back(&pool);
    reserved += std::max(Highest(pool.reserved), pool.reserved.latest);
  }
  std::ranges::stable_sort(pools, std::greater(), [](const Pool* pool) { return pool->peak->bytes; });
  if (!all) pools.resize(std::min(pools.size(), kDevicesShown));
  for (const Pool* pool : pools)
    PrintWrapped(page, "Cache     ", DescribePool(process, *pool), Page::kStrong);
  const bool by_blocks =
      !pools.empty() && (!process.peak || reserved >= static_cast<double>(process.peak->bytes) / 2);
  if (process.peak && (all || (!by_blocks && process.peak->bytes >= kPeakWorthALine)))
    PrintPeak(page, *process.peak);
  for (const Pool* pool : pools) {
    if (all || (by_blocks && pool == pools.front() && pool->peak->bytes >= kPeakWorthALine))
      PrintPeak(page, *pool->peak, std::string("in ") + pool->blocks->plural);
  }
}

void PrintHeap(Page& page, const Process& process) {
  if (process.held_heap.empty()) return;
  // A site may be rising by less than makes it a finding.
  const bool flat = LargestRise(process) == nullptr &&
                    std::ranges::none_of(process.diagnosis.causes, [](const Cause& cause) {
                      return cause.type == Cause::kTooShort || cause.type == Cause::kHost ||
                             cause.type == Cause::kScattered;
                    });
  std::vector<std::string> words{flat ? "taken once and flat, by estimate:" : "held, by estimate:"};
  uint64_t rest = 0;
  for (const HeldTotal& each : process.held_heap) {
    if (words.size() > kLibrariesShown && !page.options().all) {
      rest += each.bytes;
    } else {
      words.push_back(fmt::format("~{} ({}),", Size(each.bytes), each.held_by.name));
    }
  }
  if (rest != 0) words.push_back(fmt::format("~{} (others),", Size(rest)));
  words.back().pop_back();
  PrintWrapped(page, "Host heap ", words, Page::kStrong);
}

}  // namespace

void PrintMemory(Page& page, const Process& process) {
  const bool all = page.options().all;
  if (!all && process.diagnosis.causes.front().type == Cause::kTooShort) {
    PrintHeap(page, process);
    if (std::ranges::any_of(process.pools, [](const Pool& pool) { return pool.peak.has_value(); }))
      return PrintPoolsAndPeak(page, process);
    // Otherwise the findings have shown it.
    if (process.peak && process.peak->bytes > 2 * process.device_bytes + kPeakWorthALine)
      PrintPeak(page, *process.peak);
    return;
  }
  std::vector<const MemoryBreakdown*> breakdowns;
  for (const MemoryBreakdown& memory : process.memory) breakdowns.push_back(&memory);
  if (!all) {
    std::ranges::stable_sort(breakdowns, std::greater(), [](const MemoryBreakdown* memory) {
      return std::tuple(memory->device >= 0, memory->trend.per_second, memory->bytes);
    });
  }
  page.BlankLine();
  for (size_t i = 0; i < breakdowns.size(); ++i) {
    if (all) PrintInFull(page, *breakdowns[i]);
    if (!all && (i < kDevicesShown || breakdowns[i]->device < 0)) PrintBriefly(page, *breakdowns[i]);
  }
  if (all) page.BlankLine();
  PrintHeap(page, process);
  PrintPoolsAndPeak(page, process);
}

void PrintClosingSentence(Page& page, const Process& process) {
  if (process.cuda_failed_to_start) return;
  PrintWrapped(page, "GROWTH:  ", absl::StrSplit(ClosingSentence(process), ' '),
               process.diagnosis.IsGrowth() ? Page::kAlarm : Page::kStrong);
}

}  // namespace cudaledger::analyzer
