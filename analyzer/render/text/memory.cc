// Gives each account a line or two, or with --all a table.
#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "absl/strings/str_split.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kWidth = 110;
constexpr size_t kDevicesShown = 2;
constexpr size_t kTakersShown = 5;
constexpr uint64_t kPeakWorthALine = 1 << 20;
// In the order of Share::Type.
constexpr const char* kShareWords[] = {"before CUDA",
                                       "tracked",
                                       "contexts",
                                       "kept by pools",
                                       "kernels' stacks",
                                       "rounding",
                                       "streams and events",
                                       "managed",
                                       "live heap",
                                       "freed, kept by malloc",
                                       "in step with the findings",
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

std::string NameOf(const Account& account) {
  return account.device < 0 ? "Host" : fmt::format("Device {}", account.device);
}

// For memory that grows, what matters is what the growth is made of.
void PrintBriefly(Page& page, const Account& account) {
  const bool growing = account.trend.verdict == Trend::kGrowing && account.growth > 0;
  const double Share::*figure = growing ? &Share::part_of_growth : &Share::bytes;
  std::string total = SignedSize(account.bytes) + (account.measured ? "" : " known of (no NVML figure)");
  if (growing)
    total += fmt::format(", {} since {}", SignedSize(account.growth, true), Duration(account.first_us));
  std::vector<std::string> words{total + ":"};
  for (const Share& share : account.shares) {
    const bool slight = share.*figure <= (growing ? account.growth : account.bytes) / 100;
    if (slight && share.type != Share::kUnexplained) continue;
    words.push_back(fmt::format("{}{} {},", share.estimated ? "~" : "", SignedSize(share.*figure),
                                kShareWords[share.type]));
  }
  words.back().pop_back();
  PrintWrapped(page, fmt::format("{:<10}", NameOf(account)), words, Page::kStrong);
}

std::string Change(double bytes) {
  return bytes <= -0.5 ? SignedSize(-bytes) + " less" : SignedSize(bytes, true);
}

void PrintInFull(Page& page, const Account& account) {
  const auto row = [&](const std::string& name, const std::string& bytes, const std::string& growth,
                       const Curve& curve) {
    page.Line(fmt::format("{:<38}{:>14}{:>18}  {}", name, bytes, growth, Sparkline(curve.mean, 24)));
  };
  page.Gap();
  page.Line(fmt::format("{:<38}{:>14}{:>18}", NameOf(account), "at " + Duration(account.last_us),
                        "since " + Duration(account.first_us)),
            Page::kStrong);
  for (const Share& share : account.shares) {
    row(fmt::format("  {}{}", kShareWords[share.type], share.estimated ? " (estimate)" : ""),
        SignedSize(share.bytes), Change(share.growth), share.curve);
  }
  row(!account.measured    ? "  in all (no NVML figure)"
      : account.device < 0 ? "  resident"
                           : "  according to NVML",
      SignedSize(account.bytes), Change(account.growth), account.total);
}

void PrintPeak(Page& page, const PeakUse& peak) {
  const auto held = [](const Holder& holder) {
    return fmt::format("{} by {}", Size(holder.amount.bytes), OneLine(holder.origin));
  };
  const bool spread = peak.holders.empty() || peak.holders.front().amount.bytes < peak.bytes / 20;
  page.Labelled("Peak      ", Page::kStrong,
                fmt::format("{} tracked at {}{}", Size(peak.bytes), Duration(peak.time_us),
                            spread ? ", spread over many stacks" : ": " + held(peak.holders.front())));
  for (size_t i = spread ? 0 : 1; i < peak.holders.size() && page.options().all; ++i)
    page.Line("          " + held(peak.holders[i]));
}

void PrintHeap(Page& page, const Process& process) {
  if (process.kept_heap.empty()) return;
  // A site may be rising by less than makes it a finding.
  const bool flat = std::ranges::none_of(process.conclusion.causes, [](const Cause& cause) {
    return cause.type == Cause::kTooShort || cause.type == Cause::kHost || cause.type == Cause::kScattered;
  });
  std::vector<std::string> words{flat ? "taken once and flat, by estimate:" : "held, by estimate:"};
  uint64_t rest = 0;
  for (const Kept& each : process.kept_heap) {
    if (words.size() > kTakersShown && !page.options().all) {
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
  if (!all && process.conclusion.causes.front().type == Cause::kTooShort) {
    PrintHeap(page, process);
    // Otherwise the findings have shown it.
    if (process.peak && process.peak->bytes > 2 * process.device_bytes + kPeakWorthALine)
      PrintPeak(page, *process.peak);
    return;
  }
  std::vector<const Account*> accounts;
  for (const Account& account : process.memory) accounts.push_back(&account);
  if (!all) {
    std::ranges::stable_sort(accounts, std::greater(), [](const Account* account) {
      return std::tuple(account->device >= 0, account->trend.per_second, account->bytes);
    });
  }
  page.Gap();
  for (size_t i = 0; i < accounts.size(); ++i) {
    if (all) PrintInFull(page, *accounts[i]);
    if (!all && (i < kDevicesShown || accounts[i]->device < 0)) PrintBriefly(page, *accounts[i]);
  }
  if (all) page.Gap();
  PrintHeap(page, process);
  if (process.peak && (all || process.peak->bytes >= kPeakWorthALine)) PrintPeak(page, *process.peak);
}

void PrintClosingSentence(Page& page, const Process& process) {
  if (process.cuda_failed_to_start) return;
  PrintWrapped(page, "GROWTH:  ", absl::StrSplit(ClosingSentence(process), ' '),
               process.conclusion.IsGrowth() ? Page::kAlarm : Page::kStrong);
}

}  // namespace cudaledger::analyzer
