// Words rates and forecasts no more exactly than they are known.
#include "analyzer/render/growth_phrases.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <cmath>

#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

struct Unit {
  const char* name;
  const char* symbol;
  double seconds;
};
constexpr Unit kUnits[] = {
    {"second", "s", 1}, {"minute", "min", 60}, {"hour", "h", 3600}, {"day", "day", 86400}};

std::string FormatRate(double count_per_second, double bytes_per_second, bool brief) {
  const Unit* unit = kUnits;
  const auto readable = [&] {
    return count_per_second > 0 ? count_per_second * unit->seconds >= 2
                                : bytes_per_second * unit->seconds >= 1 << 20;
  };
  while (unit + 1 < std::end(kUnits) && !readable()) ++unit;
  const double count = count_per_second * unit->seconds;
  const double bytes = bytes_per_second * unit->seconds;
  const std::string amount = count <= 0     ? SignedSize(bytes, true)
                             : count < 9.95 ? fmt::format("+{:.2g}", count)
                                            : "+" + Number(Whole(count));
  if (brief) return fmt::format("{}/{}", amount, unit->symbol);
  return fmt::format("{} per {}{}", amount, unit->name,
                     count > 0 && bytes > 0 ? fmt::format(" ({}/{})", SignedSize(bytes), unit->symbol) : "");
}

std::string Time(double seconds) { return Duration(Whole(seconds * 1e6)); }

std::string When(const Evidence& rise) {
  const std::string first = Time(rise.first_seconds), last = Time(rise.last_seconds);
  return first == last ? "at " + first : fmt::format("between {} and {}", first, last);
}

// Handles are stamped by a clock that may lag by this much.
constexpr double kClockTick = 0.01;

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

std::span<const float> SeriesOf(const Finding& finding) {
  const bool by_bytes = finding.growth.growing() ? finding.growth.bytes_per_second > 0
                                                 : finding.totals.bytes + finding.totals.owned_bytes != 0;
  return by_bytes ? finding.bytes : finding.counts;
}

std::string SignedSize(double bytes, bool plus) {
  return (bytes <= -0.5 ? "-" : plus ? "+" : "") + Size(Whole(std::abs(bytes)));
}

std::string Rate(double count_per_second, double bytes_per_second) {
  return FormatRate(count_per_second, bytes_per_second, /*brief=*/false);
}

std::string ShortRate(const Growth& growth) {
  if (growth.bytes_per_second > 0) return FormatRate(0, growth.bytes_per_second, /*brief=*/true);
  if (growth.count_per_second > 0) return FormatRate(growth.count_per_second, 0, /*brief=*/true);
  return FormatRate(growth.owned_per_second, growth.owned_host_per_second, /*brief=*/true);
}

std::string Rate(const Growth& growth) {
  if (growth.count_per_second <= 0 && growth.bytes_per_second <= 0 && growth.owned_per_second > 0)
    return Rate(growth.owned_per_second, 0) + " in what it owns";
  if (growth.count_per_second <= 0 && growth.bytes_per_second <= 0 && growth.owned_host_per_second > 0)
    return Rate(0, growth.owned_host_per_second) + " of host heap";
  return Rate(growth.count_per_second, growth.bytes_per_second);
}

std::string DescribeRise(const KindInfo& kind, const Evidence& rise) {
  const std::string handles = rise.source == Evidence::kSize
                                  ? Count(Whole(rise.count), "owned handle")
                                  : Count(Whole(rise.count), kind.singular, kind.plural);
  if (rise.bytes < 1) return fmt::format("{} {}", handles, When(rise));
  return fmt::format("{}{}{} {}", kind.Is(kSampled) ? "about " : "", SignedSize(rise.bytes),
                     rise.count < 1 ? "" : " in " + handles, When(rise));
}

std::string SinceRise(const Evidence& rise) {
  if (rise.too_young && !rise.quiet)
    return fmt::format(
        ", but something made here was released only after {}, so it is too soon to call it growing",
        Time(rise.longest_life.value_or(0)));
  return rise.quiet ? ", and has been quiet since" : ", too seldom or too slowly of late to call it growing";
}

std::string DescribeEvidence(const Process& process, const KindInfo& kind, const Growth& growth) {
  const Evidence& rise = growth.evidence;
  const std::string quiet = fmt::format("{} {}", Time(Seconds(process.duration_us) - rise.last_seconds),
                                        process.state == State::kRunning ? "ago" : "before the end");
  if (growth.rose()) return fmt::format("It gained {}{}.", DescribeRise(kind, rise), SinceRise(rise));
  if (rise.source == Evidence::kSize)
    return fmt::format("What each one takes rose again and again {}.", When(rise));
  if (rise.source == Evidence::kLevel)
    return fmt::format("It rose by {}, without falling back.", DescribeRise(kind, rise));
  const std::string_view released = rise.cleaned_up ? "released before the final clean-up" : "released";
  const std::string releases = rise.longest_life
                                   ? fmt::format("Those that were {} lived for at most {}", released,
                                                 Time(*rise.longest_life + kClockTick))
                                   : fmt::format("None was {}{}", rise.cleaned_up ? "" : "ever ", released);
  return fmt::format("They piled up on {}{} occasions from {} on, the last time {}. {}.",
                     rise.exact ? "" : "at least ", Number(rise.moments), Time(rise.Whole().seconds), quiet,
                     releases);
}

std::string DescribeForecast(const Forecast& forecast) {
  static constexpr const char* kEnds[] = {"device {} is full", "the host's memory runs out",
                                          "the cgroup's memory limit is reached", "descriptors run out"};
  const std::string end = fmt::format(fmt::runtime(kEnds[forecast.limit]), forecast.device);
  if (forecast.seconds < 1) return end + " now";
  const Unit* unit = kUnits;
  while (unit + 1 < std::end(kUnits) && forecast.seconds >= 2 * unit[1].seconds) ++unit;
  return fmt::format("{} in about {}", end, Count(Whole(forecast.seconds / unit->seconds), unit->name));
}

}  // namespace cudaledger::analyzer
