// A comparison as JSON, schema 1. Fields may be added; none may change its meaning.
#include <fmt/core.h>

#include <utility>

#include "analyzer/render/json/json.h"
#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer {
namespace {

using json::Json;

Json FromSide(const Report& report) {
  const auto from_process = [](const Process& process) {
    return Json{{"pid", process.pid},
                {"command", process.command},
                {"state", kStateNames[static_cast<size_t>(process.state)]},
                {"complete", process.gaps.empty()},
                {"ledger", process.ledger},
                {"duration", Seconds(process.duration_us)},
                {"gaps", json::Array(process.gaps, [](const TrackingGap& gap) { return gap.cause; })}};
  };
  return {{"complete", IsConclusive(report)},
          {"unreadable", report.unreadable},
          {"misuse", CountErrors(report, true)},
          {"failed_creates", CountErrors(report, false)},
          {"processes", json::Array(report.processes, from_process)}};
}

Json FromMemoryChange(const MemoryChange& memory) {
  return {{"where", memory.device < 0 ? "host" : "device"},
          {"device", json::Device(memory.device)},
          {"old", json::Whole(memory.before)},
          {"new", json::Whole(memory.after)}};
}

Json FromSite(const SiteChange& change, double elapsed) {
  static constexpr const char* kWays[] = {"", "id", "fingerprint"};
  const Site& site = change.site();
  const Totals &before = change.delta.before, &after = change.delta.after;
  const auto side = [](const Site* own, const Totals& totals) {
    return Json{{"id", own == nullptr ? Json() : Json(json::Hash(own->id))},
                {"count", totals.count},
                {"bytes", totals.bytes},
                {"owned_bytes", totals.owned_bytes}};
  };
  const auto difference = [&](uint64_t Totals::*field) {
    return static_cast<int64_t>(after.*field - before.*field);
  };
  const auto rate = [&](double amount) { return elapsed > 0 ? Json(amount / elapsed) : Json(); };
  return json::WithStack(
      {{"change", Delta::kNames[change.delta.direction()]},
       {"id", json::Hash(site.id)},
       {"fingerprint", json::Hash(site.fingerprint)},
       {"matched_by", json::OrNull(std::string(kWays[static_cast<size_t>(change.matched_by)]))},
       {"uncertain", change.uncertain},
       {"kind", site.kind->name},
       {"status", StatusName(site.status)},
       {"trend", json::FromTrend(site.growth.verdict)},
       {"device", json::Device(site.device)},
       {"count_delta", difference(&Totals::count)},
       {"bytes_delta", difference(&Totals::bytes)},
       {"owned_bytes_delta", difference(&Totals::owned_bytes)},
       {"count_per_second", rate(change.delta.count())},
       {"bytes_per_second", rate(change.delta.bytes())},
       {"explained_by", json::Array(site.explained_by, json::Hash)},
       {"old", side(change.before, before)},
       {"new", side(change.after, after)}},
      site.stack);
}

}  // namespace

void RenderDiffJson(const Changes& changes, const RenderOptions& options, std::ostream& out) {
  out << json::Opened({{"schema", 1},
                       {"complete", IsConclusive(*changes.before) && IsConclusive(*changes.after)},
                       {"elapsed", json::OrNull(changes.elapsed_seconds)},
                       {"old", FromSide(*changes.before)},
                       {"new", FromSide(*changes.after)},
                       {"memory", json::Array(changes.memory, FromMemoryChange)},
                       {"suppressed_sites", changes.suppressed},
                       {"uncertain_sites", changes.uncertain},
                       {"warnings", WarningsOf(*changes.after)}})
      << ",\"sites\":[";
  const char* separator = "\n";
  size_t rank = 0, omitted = 0;
  for (const LineChange& line : changes.lines) {
    const bool wanted = rank++ < options.top.value_or(SIZE_MAX);
    for (const SiteChange& change : line.sites) {
      if (change.delta.direction() == Delta::kSame && !options.all) continue;
      omitted += wanted ? 0 : 1;
      if (wanted)
        out << std::exchange(separator, ",\n")
            << json::Dump(FromSite(change, changes.elapsed_seconds.value_or(0)));
    }
  }
  out << "],\"omitted_sites\":" << omitted << "}\n";
}

}  // namespace cudaledger::analyzer
