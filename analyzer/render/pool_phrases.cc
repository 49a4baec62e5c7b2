// Speaks of tensors and arrays, as the frameworks' users do.
#include "analyzer/render/pool_phrases.h"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/holder_phrases.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kLinesShown = 3;

// A process that may have cleaned up is shown at its fullest in the last quarter of the run. Otherwise it is
// the bucket after the last, which stands for the latest values.
size_t BucketToShow(const Process& process, const Pool& pool) {
  const std::vector<float>& used = pool.used.mean;
  size_t best = used.size();
  for (size_t bucket = used.size() * 3 / 4; bucket < used.size() && MayHaveCleanedUp(process); ++bucket) {
    if (used[bucket] > ValueAt(pool.used, best)) best = bucket;
  }
  return best;
}

double BytesAt(const Pool& pool, const TimeSeries& series, size_t bucket) {
  return std::fmax(
      bucket < std::min(series.mean.size(), pool.used.mean.size()) ? series.mean[bucket] : series.latest, 0);
}

std::string PlaceOfLine(const CallAmount& line) {
  const Frame* frame = line.stack.Blamed();
  return frame == nullptr ? "an unknown place" : fmt::format("{} {}", FrameName(*frame), FramePlace(*frame));
}

void AddLines(const std::vector<CallAmount>& lines, bool all, auto describe, std::vector<std::string>& text) {
  for (size_t i = 0; i < lines.size() && (all || i < kLinesShown); ++i) {
    if (!all && lines[i].amount.bytes < lines.front().amount.bytes / 20) break;
    text.push_back(fmt::format("  {} from {}", describe(lines[i].amount), PlaceOfLine(lines[i])));
  }
}

std::vector<std::string> ExplainFragmentation(const Error& error, const PoolFailure& pool, bool all) {
  std::vector<std::string> text{fmt::format(
      "Fragmentation: {} of the cache's {} was free, but {}.{}", Size(pool.free()), Size(pool.reserved),
      pool.largest_free == 0            ? "not in one piece"
      : pool.largest_free < error.bytes ? "the largest gap was " + Size(pool.largest_free)
                                        : "its large gaps belong to other streams or graphs",
      pool.pins.empty() ? "" : " These pin its segments:")};
  AddLines(
      pool.pins, all,
      [](const Amount& pin) {
        return fmt::format("{} beside {} of gaps,", Count(pin.count, pin.kind->singular, pin.kind->plural),
                           Size(pin.bytes));
      },
      text);
  if (!pool.against_fragmentation.empty()) text.emplace_back(pool.against_fragmentation);
  return text;
}

}  // namespace

std::vector<MemoryPart> PartsOf(const Process& process, const Pool& pool, std::optional<size_t> reserved_in) {
  const size_t bucket = BucketToShow(process, pool);
  const double used = BytesAt(pool, pool.used, bucket);
  const double other = BytesAt(pool, pool.other_use, bucket);
  std::vector<MemoryPart> parts{
      {used, fmt::format("in {}{}", pool.blocks->plural, process.attached ? " made since attaching" : ""),
       true}};
  // Its framework gives no totals.
  if (process.attached && pool.other_use.mean.empty()) return parts;
  if (other > 0)
    parts.push_back({other, process.attached ? "in older ones" : "in constants and temporaries"});
  parts.push_back({std::max(BytesAt(pool, pool.reserved, reserved_in.value_or(bucket)) - used - other, 0.0),
                   "free in " + TitleOf(pool)});
  return parts;
}

std::string DescribePool(const Process& process, const Pool& pool) {
  std::vector<std::string> texts;
  const std::vector<MemoryPart> parts = PartsOf(process, pool);
  texts.reserve(parts.size());
  for (const MemoryPart& part : parts) texts.push_back(SignedSize(part.bytes) + " " + part.words);
  const double used = parts.front().bytes;
  for (const auto& [title, bytes] : pool.own_uses) {
    if (const auto own = static_cast<double>(bytes); own > used / 20)
      texts.front() += fmt::format(" ({} of that {})", SignedSize(std::min(own, used)), title);
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string RemarkOnPool(const Process& process, const Pool& pool) {
  if (!pool.why_no_verdict.empty()) {
    return fmt::format("Cannot see into {}{}: {}.", TitleOf(pool),
                       pool.device > 0 ? fmt::format(" on device {}", pool.device) : "", pool.why_no_verdict);
  }
  // Without findings, the closing sentence says it.
  if (!pool.grew_without_leak || process.findings.empty()) return "";
  const bool streams_pile_up = std::ranges::any_of(process.sites, [&](const Site& site) {
    return site.kind->Is(Kind::kStream) && site.growth.growing() && site.device == pool.device;
  });
  return fmt::format(
      "{} keeps growing although its {} do not{}.", TitleOf(pool), pool.blocks->plural,
      streams_pile_up ? ": it keeps free blocks apart for each stream, and streams pile up" : "");
}

std::vector<std::string> OriginOfBlocks(const Site& site) {
  std::vector<std::string> remarks;
  if (!site.operation.empty())
    remarks.push_back(fmt::format("Made in the backward pass, by {}.", site.operation));
  if (const OwnUse* use = site.own_use) {
    const uint64_t count = site.totals.count != 0 ? site.totals.count : site.growth.count_reached;
    remarks.push_back(
        fmt::format("{} keeps these for itself: {}{}.", site.kind->pool_title, use->title,
                    use->one_for_each.empty() ? "" : ", one for each of " + Count(count, use->one_for_each)));
  }
  return remarks;
}

std::string AdviceOnBlocks(const Process& process, const Site& site, const Finding& finding,
                           const Holder* holder) {
  if (site.own_use != nullptr && !site.own_use->advice.empty()) return std::string(site.own_use->advice);
  if (site.kind->Is(Kind::kNvtxBlock)) return "Give each back to its pool.";
  if (finding.growth.evidence.source == Evidence::kSize)
    return "Each is made by appending to the one before. Keep only what is needed, or collect it on the "
           "host.";
  const char* them = finding.totals.count == 1 ? "it" : "them";
  if (holder != nullptr) {
    const std::string advice = AdviceOnHolder(*holder);
    return !advice.empty() ? advice : fmt::format("Remove {} from there once no longer needed.", them);
  }
  // Only a check of one test counts blocks for being alive, and its process is gone when this is read.
  if (site.status == Status::kUnreleased)
    return fmt::format("Something still refers to {}, such as a global variable or a cache.", them);
  const bool has_python =
      std::ranges::any_of(site.stack.frames, [](const Frame* frame) { return IsPython(*frame); });
  return fmt::format("This line made {0}, and a container, a cache or a closure keeps {0}. {1}", them,
                     has_python ? HowToFindHolders(process, site) : "A run with --holders looks for it.");
}

std::vector<std::string> ExplainFailure(const Error& error, bool all) {
  if (error.cause == Error::kOtherProcess) {
    return {fmt::format("Other processes held {} of device {}; without them it would have fitted.",
                        Size(error.others_bytes), error.device),
            "Stop them, or use another device."};
  }
  if (!error.in_pool || error.cause == Error::kGrowth) return {};
  const PoolFailure& pool = *error.in_pool;
  if (error.cause == Error::kFragmentation) return ExplainFragmentation(error, pool, all);
  const std::string in_use =
      fmt::format("{} was in use{}", Size(pool.used), error.by_bytes.empty() ? "." : ", most of it in:");
  const bool alone = error.bytes / 4 > pool.used;
  std::vector<std::string> text{error.cause != Error::kTooLarge ? in_use
                                : alone ? "Too large: this one request does not fit. Only " +
                                              Size(pool.used) + " was in use."
                                        : "Too large: the step needs more than there is at once. " + in_use};
  if (!alone)
    AddLines(
        error.by_bytes, all, [](const Amount& held) { return Amounts({held}); }, text);
  if (error.bytes == 0) return text;
  text.emplace_back(
      error.cause != Error::kTooLarge
          ? "The run is too short to tell whether these pile up or are all needed."
      : alone ? "Check the shape that this line asks for, or work in smaller pieces."
              : "Use a smaller batch or model, or less precision; for inference, turn gradients off.");
  return text;
}

std::string_view CauseInBrief(const Error& error) {
  constexpr std::string_view kWords[] = {"", "growth", "fragmentation", "a step that is too large",
                                         "other processes"};
  return kWords[error.cause];
}

}  // namespace cudaledger::analyzer
