// Words every row and picks every series here, so that the scripts only lay them out.
#include <fmt/core.h>
#include <fmt/format.h>

#include <cmath>

#include "absl/strings/str_join.h"
#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/finding_phrases.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/holder_phrases.h"
#include "analyzer/render/html/stacks.h"
#include "analyzer/render/json/parts.h"
#include "analyzer/render/memory_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"
#include "analyzer/render/process_phrases.h"

namespace cudaledger::analyzer {
namespace {

using json::Json;

constexpr size_t kKindsCharted = 6;

// A letter for each bucket, from "a" for zero to "z" for the highest; "-" where there is no value.
std::string Letters(std::span<const float> values) {
  float highest = 0;
  for (const float value : values) highest = std::isfinite(value) ? std::max(highest, value) : highest;
  std::string letters;
  for (const float value : highest > 0 ? values : values.first(0))
    letters += std::isfinite(value)
                   ? static_cast<char>('a' + std::lround(std::max(value, 0.0F) / highest * 25))
                   : '-';
  return letters;
}

class HtmlRows {
 public:
  HtmlRows(const Process& process, HtmlStacks& stacks) : process_(process), stacks_(stacks) {}

  Json Of(const Finding& finding) {
    const Site& site = process_.MainSite(finding);
    const bool mild = IsSteady(process_, finding) || (site.reclaimed && !finding.growth.growing());
    Json row = OfSites(finding.sites, finding.totals, mild ? "warning" : "alarm", Headline(site, finding),
                       Remarks(process_, finding, nullptr, true));
    // The table agrees with the headline, which gives what was released since at its peak.
    if (const std::optional<Totals> peak = PeakIfGone(site, finding)) {
      row["count"] = peak->count;
      row["bytes"] = peak->bytes + peak->owned_bytes;
      row["estimated"] = true;
    }
    AddHolders(row, finding.totals, HoldersToShow(process_, finding));
    row["course"] = Letters(SeriesOf(finding));
    if (!finding.growth.growing()) return row;
    row["rate"] = Rate(finding.growth);
    row["speed"] = {finding.growth.bytes_per_second, finding.growth.count_per_second};
    return row;
  }

  Json OfNonFinding(size_t number) {
    const Site& site = process_.sites[number];
    std::vector<std::string> remarks = Annotated(process_, {number});
    const bool rose = site.growth.rose() && !site.serves_pool && site.status != Status::kSuppressed &&
                      !site.baseline.known();
    if (rose) remarks.push_back(DescribeEvidence(process_, *site.kind, site.growth));
    Json row = OfSites({number}, site.totals, rose ? "warning" : "calm",
                       Headline(*site.kind, site.totals) + " (" + WhyNoFinding(site) + ")", remarks);
    AddHolders(row, site.totals, site.holders);
    return row;
  }

  Json Of(const Error& error) {
    Json stacks = Json::array({stacks_.Add(process_, error.stack, "")});
    if (error.related) {
      stacks.push_back(
          stacks_.Add(process_, *error.related,
                      fmt::format("The {} concerned was made here", error.related_kind->singular)));
    }
    if (error.first_release)
      stacks.push_back(stacks_.Add(process_, *error.first_release, "It was first released here"));
    for (const auto& [title, holders] : {std::pair("Most bytes then: ", &error.by_bytes),
                                         std::pair("Most handles then: ", &error.by_count)}) {
      if (!holders->empty())
        stacks.push_back(
            stacks_.Add(process_, holders->front().stack, title + Amounts({holders->front().amount})));
    }
    const char* tone = error.baseline.known()                   ? "calm"
                       : error.IsMisuse() || LeadsReport(error) ? "alarm"
                                                                : "warning";
    const std::string compared = Compared(error.baseline);
    std::vector<std::string> remarks = ExplainFailure(error, true);
    if (!compared.empty()) remarks.push_back(compared);
    return Row(ErrorLabel(error), tone, *error.kind, error.count, 0, Headline(error), remarks,
               std::move(stacks));
  }

  Json Of(const Context& context) {
    const uint64_t host_cost = context.record.host_cost;
    return {
        {"title", Headline(context) + (host_cost != 0 ? ", and " + Size(host_cost) + " on the host" : "")},
        {"stray", context.stray ? absl::StrJoin(StrayAdvice(context), " ") : ""},
        {"contents", context.unused             ? "nothing was ever made in it"
                     : context.contents.empty() ? "nothing that is tracked"
                                                : Printable(Amounts(context.contents, kKindCount))},
        {"opener", context.opener ? stacks_.Add(process_, *context.opener, "") : Json()}};
  }

 private:
  void AddHolders(Json& row, const Totals& totals, const std::vector<Holder>& holders) const {
    if (holders.empty()) return;
    row["holders"] = json::Array(HolderRows(process_, totals, holders, false), [](const HolderRow& holder) {
      return Json{{"path", Printable(holder.path)}, {"details", Printable(holder.details)}};
    });
  }

  static Json Row(const std::string& label, const char* tone, const KindInfo& kind, uint64_t count,
                  uint64_t bytes, const std::string& headline, const std::vector<std::string>& remarks,
                  Json stacks) {
    return {{"label", Printable(label)},
            {"tone", tone},
            {"kind", Printable(kind.pool != nullptr ? kind.singular : kind.full_name())},
            {"count", count},
            {"bytes", bytes},
            {"headline", Printable(headline)},
            {"remarks", json::Array(remarks, Printable)},
            {"stacks", std::move(stacks)}};
  }

  // A stack with a `weight` is part of the flame graph.
  Json OfSites(const std::vector<size_t>& sites, const Totals& totals, const char* tone,
               const std::string& headline, const std::vector<std::string>& remarks) {
    const auto from_site = [&](size_t number) {
      const Site& site = process_.sites[number];
      Json entry =
          stacks_.Add(process_, site.stack, sites.size() > 1 ? Headline(*site.kind, site.totals) : "");
      entry["weight"] = {WeightOf(site), site.totals.count};
      return entry;
    };
    const Site& first = process_.sites[sites.front()];
    Json row = Row(Label(process_, first, totals), tone, *first.kind, totals.count,
                   totals.bytes + totals.owned_bytes + totals.owned_host_bytes + totals.device_cost, headline,
                   remarks, json::Array(sites, from_site));
    std::set<std::string> names;
    for (const size_t number : sites)
      names.insert(process_.sites[number].names.begin(), process_.sites[number].names.end());
    if (first.kind->Is(kSampled)) row["estimated"] = true;
    if (!names.empty()) row["names"] = json::Array(names, Printable);
    return row;
  }

  const Process& process_;
  HtmlStacks& stacks_;
};

Json Plot(std::string_view name, const TimeSeries& series) {
  return {{"name", Printable(name)}, {"values", json::FromSeries(series.mean)}};
}

Json ChartsOf(const Process& process) {
  Json charts = Json::array();
  for (const MemoryBreakdown& memory : process.memory) {
    const bool host = memory.device < 0;
    Json plots = Json::array({Plot(host              ? "resident"
                                   : memory.measured ? "NVML"
                                                     : "known (no NVML figure)",
                                   memory.total)});
    // A component has one colour in every chart.
    for (int colour = 0; const Component::Type type :
                         {Component::kTracked, Component::kContexts,
                          host ? Component::kHeap : Component::kPools, Component::kUnexplained,
                          host ? Component::kAllocator : Component::kKernelStacks, Component::kSideEffects}) {
      const Component* component = memory.Find(type);
      ++colour;
      if (component != nullptr)
        plots.emplace_back(
            Plot(Component::kNames[type] + std::string(component->estimated ? " (estimate)" : ""),
                 component->series))["colour"] = colour;
    }
    charts.push_back({{"title", host ? "Host memory" : fmt::format("Device {} memory", memory.device)},
                      {"bytes", true},
                      {"plots", std::move(plots)}});
  }
  for (const Pool& pool : process.pools) {
    if (pool.blocks == nullptr || pool.used.mean.empty()) continue;
    Json plots = Json::array({Plot("in use", pool.used)});
    if (!pool.reserved.mean.empty()) plots.push_back(Plot("reserved", pool.reserved));
    charts.push_back({{"title", fmt::format("Device {}: {}", pool.device, TitleOf(pool))},
                      {"bytes", true},
                      {"plots", std::move(plots)}});
  }
  std::vector<std::pair<std::string, TimeSeries>> kinds(process.handles.begin(), process.handles.end());
  std::erase_if(kinds, [](const auto& kind) { return !(Highest(kind.second) > 0); });
  std::ranges::stable_sort(kinds, std::greater(), [](const auto& kind) { return Highest(kind.second); });
  for (; kinds.size() > kKindsCharted; kinds.pop_back()) {
    AddTo(kinds[kKindsCharted - 1].second, kinds.back().second);
    kinds[kKindsCharted - 1].first = "other kinds";
  }
  if (!kinds.empty()) {
    charts.push_back(
        {{"title", "Live handles"}, {"bytes", false}, {"plots", json::Array(kinds, [](const auto& kind) {
                                                         return Plot(kind.first, kind.second);
                                                       })}});
  }
  return charts;
}

// The largest segments, each with the stretches that are in use. Gaps too narrow to draw are closed.
Json SegmentMapOf(const Pool& pool) {
  constexpr size_t kMaxDrawn = 200;
  constexpr uint64_t kWidth = 1000;
  std::vector<Segment> segments = pool.segments;
  std::ranges::stable_sort(segments, std::greater(), &Segment::bytes);
  segments.resize(std::min(segments.size(), kMaxDrawn));
  const auto from_segment = [&](const Segment& segment) {
    std::vector<std::pair<uint64_t, uint64_t>> runs;
    uint64_t used = 0;
    for (const Segment::Run& run : segment.used) {
      if (runs.empty() || run.offset - runs.back().second > segment.bytes / kWidth)
        runs.emplace_back(run.offset, 0);
      runs.back().second = run.offset + run.bytes;
      used += run.bytes;
    }
    return Json{{"bytes", segment.bytes}, {"used", used}, {"runs", runs}};
  };
  return {{"title", fmt::format("{} of {} on device {}", Count(pool.segments.size(), "segment"),
                                TitleOf(pool), pool.device)},
          {"omitted", pool.segments.size() - segments.size()},
          {"segments", json::Array(segments, from_segment)}};
}

Json MarksOf(const Process& process) {
  Json marks = Json::array();
  const auto add = [&](uint64_t time_us, bool failure, const std::string& text) {
    marks.push_back({{"time", Seconds(time_us)}, {"failure", failure}, {"text", Printable(text)}});
  };
  for (const Checkpoint& checkpoint : process.checkpoints) add(checkpoint.time_us, false, checkpoint.name);
  for (const Error& error : process.errors)
    add(error.time_us, true, ErrorLabel(error) + ": " + OneLine(error.stack));
  return marks;
}

}  // namespace

Json HtmlProcess(const Process& process, const RenderOptions& options, HtmlStacks& stacks) {
  HtmlRows writer(process, stacks);
  Json rows = Json::array();
  const auto add_findings = [&](bool urgent) {
    for (size_t rank = 0; rank < std::min(process.findings.size(), options.top.value_or(SIZE_MAX)); ++rank) {
      if (IsUrgent(process.findings[rank]) == urgent) rows.push_back(writer.Of(process.findings[rank]));
    }
  };
  const auto add_errors = [&](auto wanted) {
    for (const Error& error : process.errors) {
      if (wanted(error)) rows.push_back(writer.Of(error));
    }
  };
  add_errors(LeadsReport);
  add_findings(true);
  add_errors([](const Error& error) { return error.IsMisuse(); });
  add_findings(false);
  add_errors([](const Error& error) { return !error.IsMisuse() && !LeadsReport(error); });
  std::vector<std::string> notes = process.notes;
  Json maps = Json::array();
  for (const Pool& pool : process.pools) {
    if (std::string remark = RemarkOnPool(process, pool); !remark.empty()) notes.push_back(std::move(remark));
    if (!pool.segments.empty()) maps.push_back(SegmentMapOf(pool));
  }
  for (const Error& error : process.known_errors) rows.push_back(writer.Of(error));
  for (size_t number = 0; number < process.sites.size(); ++number) {
    if (!process.sites[number].IsFinding()) rows.push_back(writer.OfNonFinding(number));
  }
  const Diagnosis& diagnosis = process.diagnosis;
  const auto name_of = [](const DeviceInUse& device) { return Printable(device.name); };
  return {{"command", Printable(CommandOf(process, options))},
          {"who", Printable(WhoIs(process))},
          {"fate", DescribeOutcome(process)},
          {"start", Seconds(process.start_unix_us)},
          {"duration", Seconds(process.duration_us)},
          {"step", Seconds(process.bucket_us)},
          {"facts",
           {{"Host", Printable(process.host)},
            {"Devices", json::Array(process.rank_info.devices, name_of)},
            {"Driver", Printable(diagnosis.driver_version)},
            {"System", Printable(diagnosis.system)},
            {"Ledger", Printable(process.ledger)}}},
          {"memory", json::Array(MemoryLines(process),
                                 [](const MemoryLine& line) {
                                   return Json{{"where", line.where}, {"text", Printable(line.text)}};
                                 })},
          {"conclusion", Printable(ClosingSentence(process))},
          {"notes", json::Array(notes, Printable)},
          {"segment_maps", std::move(maps)},
          {"tracked", process.device_bytes},
          {"findings", process.findings.size()},
          {"charts", ChartsOf(process)},
          {"marks", MarksOf(process)},
          {"rows", std::move(rows)},
          {"contexts",
           json::Array(process.contexts, [&](const Context& context) { return writer.Of(context); })}};
}

}  // namespace cudaledger::analyzer
