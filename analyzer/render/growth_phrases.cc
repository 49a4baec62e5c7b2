// Words rates and forecasts no more exactly than they are known.
#include "analyzer/render/growth_phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

struct Unit {
  const char* name;
  double seconds;
};
constexpr Unit kUnits[] = {{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86400}};

// Figures come from a file, so they may be anything.
}  // namespace

uint64_t Whole(double value) { return value > 0 ? static_cast<uint64_t>(std::min(value + 0.5, 1e18)) : 0; }

std::string Sparkline(std::span<const float> values, size_t width, bool ascii) {
  static constexpr const char* kBlocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  static constexpr const char* kMarks[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
  width = std::min(width, values.size());
  std::vector<double> columns(width, kMissing);
  double highest = 0;
  for (size_t column = 0; column < width; ++column) {
    const size_t end = (column + 1) * values.size() / width;
    for (size_t i = column * values.size() / width; i < end; ++i)
      columns[column] = std::fmax(columns[column], values[i]);
    highest = std::fmax(highest, columns[column]);
  }
  std::string line;
  for (const double value : columns) {
    const uint64_t step = highest > 0 ? std::min<uint64_t>(Whole(7 * value / highest), 7) : 0;
    line += std::isnan(value) ? " " : (ascii ? kMarks : kBlocks)[step];
  }
  return line;
}

std::span<const float> CurveOf(const Finding& finding) {
  const bool by_bytes = finding.growth.growing() ? finding.growth.bytes_per_second > 0
                                                 : finding.totals.bytes + finding.totals.owned_bytes != 0;
  return by_bytes ? finding.bytes : finding.counts;
}

std::string SignedSize(double bytes, bool plus) {
  return (bytes <= -0.5 ? "-" : plus ? "+" : "") + Size(Whole(std::abs(bytes)));
}

std::string Rate(double count_per_second, double bytes_per_second) {
  const Unit* unit = kUnits;
  const auto readable = [&] {
    return count_per_second > 0 ? count_per_second * unit->seconds >= 2
                                : bytes_per_second * unit->seconds >= 1 << 20;
  };
  while (unit + 1 < std::end(kUnits) && !readable()) ++unit;
  const double count = count_per_second * unit->seconds;
  std::string text;
  if (count > 0) text = count < 9.95 ? fmt::format("+{:.2g}", count) : "+" + Number(Whole(count));
  const double bytes = bytes_per_second * unit->seconds;
  if (text.empty()) {
    text = SignedSize(bytes, true);
  } else if (bytes > 0) {
    text += " (" + SignedSize(bytes) + ")";
  }
  return fmt::format("{} per {}", text, unit->name);
}

std::string Rate(const Growth& growth) {
  if (growth.count_per_second <= 0 && growth.bytes_per_second <= 0 && growth.owned_per_second > 0)
    return Rate(growth.owned_per_second, 0) + " in what it owns";
  if (growth.count_per_second <= 0 && growth.bytes_per_second <= 0 && growth.owned_host_per_second > 0)
    return Rate(0, growth.owned_host_per_second) + " of host heap";
  return Rate(growth.count_per_second, growth.bytes_per_second);
}

const Frame* CallerApartFrom(const Origin& origin, const Origin& other) {
  const auto next_own = [](const Origin& of, size_t after) {
    while (++after < of.frames.size() && !FoldedAs(*of.frames[after]).empty()) {
    }
    return after;
  };
  for (size_t i = next_own(origin, origin.blame), j = next_own(other, other.blame); i < origin.frames.size();
       i = next_own(origin, i), j = next_own(other, j)) {
    const Frame* frame = origin.frames[i];
    if (j >= other.frames.size() ||
        (frame != other.frames[j] && FramePlace(*frame) != FramePlace(*other.frames[j])))
      return frame;
  }
  return nullptr;
}

const Frame* TellingCaller(const Process& process, const Finding& finding) {
  const Origin& origin = process.sites[finding.sites.front()].origin;
  constexpr size_t kMaxCompared = 256;
  for (const Finding& each :
       std::span(process.findings).first(std::min(process.findings.size(), kMaxCompared))) {
    const Origin& other = process.sites[each.sites.front()].origin;
    const Frame *mine = origin.Blamed(), *theirs = other.Blamed();
    if (mine == nullptr || theirs == nullptr || mine->line != theirs->line ||
        BlameKey(origin) != BlameKey(other))
      continue;
    if (const Frame* caller = CallerApartFrom(origin, other)) return caller;
  }
  return nullptr;
}

std::string Outlook(const Forecast& forecast) {
  static constexpr const char* kEnds[] = {"device {} is full", "the host's memory runs out",
                                          "the cgroup's memory limit is reached", "descriptors run out"};
  const std::string end = fmt::format(fmt::runtime(kEnds[forecast.limit]), forecast.device);
  if (forecast.seconds < 1) return end + " now";
  const Unit* unit = kUnits;
  while (unit + 1 < std::end(kUnits) && forecast.seconds >= 2 * unit[1].seconds) ++unit;
  return fmt::format("{} in about {}", end, Count(Whole(forecast.seconds / unit->seconds), unit->name));
}

}  // namespace cudaledger::analyzer
