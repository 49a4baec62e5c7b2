// Writes a process's sites, errors and contexts as JSON, one to a line.
#include <fmt/core.h>

#include <utility>

#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer::json {
namespace {

Json FromHandle(const ListedHandle& handle) {
  Json json{{"value", Hex(handle.value)},
            {"bytes", handle.bytes},
            {"context", handle.context()},
            {"thread", handle.thread},
            {"time", Seconds(handle.time_us())}};
  if (!handle.name.empty()) json["name"] = handle.name;
  return json;
}

Json FromCheckpoint(const Checkpoint& checkpoint) {
  return {{"name", checkpoint.name}, {"time", Seconds(checkpoint.time_us)}};
}

void AddBaselineStatus(Json& json, const BaselineStatus& baseline) {
  if (baseline.type != BaselineStatus::kNoBaseline) json["baseline"] = BaselineStatus::kNames[baseline.type];
  if (baseline.uncertain) json["baseline_uncertain"] = true;
}

Json FromReferenceCall(const ReferenceCall& call) {
  return WithStack({{"action", call.release ? "release" : "retain"},
                    {"count", call.count},
                    {"by_runtime", call.by_runtime}},
                   call.stack);
}

Json FromSite(const Process& process, const Site& site, const RenderOptions& options) {
  const Totals& totals = site.totals;
  Json json{{"id", Hash(site.id)},
            {"fingerprint", Hash(site.fingerprint)},
            {"kind", site.kind->name},
            {"pool", site.kind->pool != nullptr ? Json(site.kind->pool) : Json()},
            {"library",
             site.kind->object_type != nullptr ? Json(cudaledger::TitleOf(site.kind->catalog_file)) : Json()},
            {"object_type", site.kind->object_type != nullptr ? Json(site.kind->object_type) : Json()},
            {"status", StatusName(site.status)},
            {"device", Device(site.device)},
            {"count", totals.count},
            {"bytes", totals.bytes},
            {"owned_bytes", totals.owned_bytes},
            {"footprint", totals.footprint},
            {"growing", FromVerdict(site.growth.verdict)},
            {"trend", FromTrend(site.growth.verdict)},
            {"lost", OrNull(site.Lost())},
            {"holders", Array(site.holders, FromHolder)},
            {"made", totals.made},
            {"threads", site.threads.size()},
            {"threads_ended", site.threads_ended && !site.threads.empty()},
            {"owned", Array(totals.owned, FromAmount)}};
  for (const auto& [name, value] :
       {std::pair("reserved_bytes", totals.reserved_bytes), std::pair("unrecorded", totals.unrecorded),
        std::pair("owned_host_bytes", totals.owned_host_bytes), std::pair("samples", totals.samples),
        std::pair("lent_bytes", totals.lent_bytes), std::pair("named", site.named),
        std::pair("device_cost", totals.device_cost), std::pair("host_cost", totals.host_cost)}) {
    if (value != 0) json[name] = value;
  }
  if (site.kind->Is(kSampled)) json["estimated"] = true;
  if (site.growth.growing()) json["growth"] = FromGrowth(site.growth, process.bucket_us);
  if (site.growth.verdict >= Trend::kRose) json["rise"] = FromEvidence(site.growth.evidence);
  if (!totals.contents.empty()) json["contents"] = Array(totals.contents, FromAmount);
  if (!site.explained_by.empty()) json["explained_by"] = Array(site.explained_by, Hash);
  if (site.launch) json["launch"] = WithStack(Json::object(), *site.launch);
  if (!site.references.empty()) json["references"] = Array(site.references, FromReferenceCall);
  if (const UnseenRelease* unseen = site.unseen_release.get())
    json["unseen_release"] = WithStack({{"reason", UnseenRelease::kNames[unseen->reason]}}, unseen->stack);
  if (!site.held_by.empty()) json["held_by"] = site.held_by.name;
  if (site.own_use != nullptr) json["purpose"] = site.own_use->title;
  if (!site.operation.empty()) json["operation"] = site.operation;
  if (!site.kept_because.empty()) json["kept_because"] = site.kept_because;
  if (!site.names.empty()) json["names"] = site.names;
  for (const auto& [checkpoint, count] : site.made_after)
    json["made_after"].push_back({{"checkpoint", process.checkpoints[checkpoint].name}, {"count", count}});
  AddBaselineStatus(json, site.baseline);
  if (!site.suppressed_by.empty()) json["suppressed_by"] = site.suppressed_by;
  if (options.list) json["handles"] = Array(site.handles, FromHandle);
  return json;
}

Json FromGrowing(const Process& process, const Finding& finding) {
  const auto id_of = [&](size_t site) { return Hash(process.sites[site].id); };
  Json json{{"sites", Array(finding.sites, id_of)}};
  json.update(FromGrowth(finding.growth, process.bucket_us));
  json["runs_out"] = FromForecast(finding.forecast);
  json["count_history"] = FromSeries(finding.counts);
  json["bytes_history"] = FromSeries(finding.bytes);
  return json;
}

Json FromError(const Error& error) {
  Json json = WithStack({{"type", error.type_name},
                         {"fingerprint", Hash(error.fingerprint)},
                         {"kind", error.kind->name},
                         {"device", Device(error.device)},
                         {"count", error.count},
                         {"code", error.code},
                         {"code_meaning", OrNull(error.code_meaning)},
                         {"time", Seconds(error.time_us)}},
                        error.stack);
  AddBaselineStatus(json, error.baseline);
  if (error.value != 0 || error.IsMisuse()) json["value"] = Hex(error.value);
  if (error.bytes != 0) json[error.IsMisuse() ? "offset_in_allocation" : "requested_bytes"] = error.bytes;
  if (error.related)
    json[error.IsMisuse() ? "creation" : "overlaps"] =
        WithStack({{"kind", error.related_kind->name}}, *error.related);
  if (error.caused_by) json["caused_by"] = Hash(*error.caused_by);
  if (!error.IsMisuse()) json["cause"] = OrNull(std::string(Error::kCauseNames[error.cause]));
  if (error.kind->pool != nullptr) json["pool"] = error.kind->pool;
  if (error.in_pool) json["pool_state"] = FromPoolFailure(*error.in_pool);
  if (error.first_release) json["first_release"] = WithStack(Json::object(), *error.first_release);
  if (!error.IsMisuse()) json["holders_by_bytes"] = Array(error.by_bytes, FromCallAmount);
  if (!error.IsMisuse()) json["holders_by_count"] = Array(error.by_count, FromCallAmount);
  return json;
}

Json FromHeap(const HostHeap& heap) {
  if (!heap.sampled()) return {};
  return {{"estimated_bytes", heap.bytes}, {"interval", heap.interval}, {"allocator", heap.allocator}};
}

Json FromDevice(const DeviceInUse& device) {
  return {{"device", device.ordinal}, {"uuid", OrNull(device.uuid)}, {"name", OrNull(device.name)}};
}

Json FromContext(const Context& context) {
  const format::Context& record = context.record;
  const bool measured = record.cost_source != format::CostSource::kNone;
  return {
      {"id", record.id},
      {"value", Hex(record.value)},
      {"device", Device(record.device)},
      {"primary", record.primary != 0},
      {"device_cost", measured ? Json(record.device_cost) : Json()},
      {"device_cost_measured_on",
       !measured ? Json() : Json(record.cost_source == format::CostSource::kProcess ? "process" : "device")},
      {"host_cost", record.host_cost != 0 ? Json(record.host_cost) : Json()},
      {"stray", context.stray},
      {"unused", context.unused},
      {"contents", Array(context.contents, FromAmount)},
      {"opened_by", context.opener ? WithStack(Json::object(), *context.opener) : Json()}};
}

}  // namespace

void RenderProcess(const Process& process, const RenderOptions& options, StackWriter& stacks,
                   std::ostream& out) {
  const auto from_gap = [](const TrackingGap& gap) {
    return Json{{"type", gap.type}, {"cause", gap.cause}, {"details", gap.details}};
  };
  std::vector<bool> omitted(process.sites.size());
  size_t omitted_findings = 0;
  for (size_t rank = options.top.value_or(SIZE_MAX); rank < process.findings.size();
       ++rank, ++omitted_findings) {
    for (const size_t site : process.findings[rank].sites) omitted[site] = true;
    for (const size_t site : process.findings[rank].explained) omitted[site] = true;
  }
  out << Opened(
      {{"pid", process.pid},
       {"command", process.command},
       {"state", kStateNames[static_cast<size_t>(process.state)]},
       {"complete", process.gaps.empty()},
       {"host", process.host},
       {"rank", OrNull(process.rank_info.rank)},
       {"local_rank", OrNull(process.rank_info.local_rank)},
       {"world_size", OrNull(process.rank_info.world_size)},
       {"job", OrNull(process.rank_info.job)},
       {"launcher", OrNull(process.rank_info.launcher)},
       {"restart", process.rank_info.restart},
       {"devices", Array(process.rank_info.devices, FromDevice)},
       {"ledger", process.ledger},
       {"exit_status", process.ending == format::ExitKind::kExit ? Json(process.code) : Json()},
       {"signal",
        process.ending == format::ExitKind::kSignal && process.code != 0 ? Json(process.code) : Json()},
       {"start_time", Seconds(process.start_unix_us)},
       {"duration", Seconds(process.duration_us)},
       {"device_bytes", process.device_bytes},
       {"host_bytes", process.host_bytes},
       {"host_heap", FromHeap(process.heap)},
       {"attached_at", process.attached ? Json(Seconds(process.start_unix_us)) : Json()},
       {"older_holders", Array(process.older_holders, FromHolder)},
       {"holder_search", FromSearch(process.search)},
       {"omitted_findings", omitted_findings},
       {"gaps", Array(process.gaps, from_gap)},
       {"notes", process.notes},
       {"unrecorded", Array(process.unrecorded, FromCallAmount)},
       {"surviving_children", Array(process.surviving_children,
                                    [](const Child& child) {
                                      return Json{{"pid", child.pid}, {"name", child.name}};
                                    })},
       {"checkpoints", Array(process.checkpoints, FromCheckpoint)},
       {"since", process.since_us ? Json(Seconds(*process.since_us)) : Json()},
       {"conclusion", FromDiagnosis(process)},
       {"history_step", process.bucket_us != 0 ? Json(Seconds(process.bucket_us)) : Json()},
       {"peak", FromPeak(process.peak)}});
  const auto stream = [&](const char* name, const auto& items, auto convert) {
    out << ",\n\"" << name << "\":[";
    const char* separator = "\n";
    for (const auto& item : items) {
      if (const Json json = convert(item); !json.is_null())
        out << std::exchange(separator, ",\n") << Dump(json);
    }
    out << ']';
  };
  out << ",\n\"sites\":[";
  const char* separator = "\n";
  for (size_t number = 0; number < process.sites.size(); ++number) {
    if (omitted[number]) continue;
    const Site& site = process.sites[number];
    stacks.Write(FromSite(process, site, options), site.stack, out << std::exchange(separator, ",\n"));
  }
  out << ']';
  stream("growing", process.findings, [&](const Finding& finding) {
    return finding.growth.growing() && !omitted[finding.sites.front()] ? FromGrowing(process, finding)
                                                                       : Json();
  });
  stream("memory", process.memory, FromBreakdown);
  stream("pools", process.pools, FromPool);
  stream("unseen_caches", process.pools, FromUnseenCache);
  std::vector<Error> errors = process.errors;
  errors.insert(errors.end(), process.known_errors.begin(), process.known_errors.end());
  stream("errors", errors, FromError);
  stream("contexts", process.contexts, FromContext);
  out << '}';
}

}  // namespace cudaledger::analyzer::json
