// Writes what the histories showed as JSON.
#include <cmath>

#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer::json {
namespace {

Json FromPastRise(const std::optional<PastRise>& rise) {
  if (!rise) return {};
  return {{"device", Device(rise->device)},
          {"bytes", Whole(rise->bytes)},
          {"untracked", rise->untracked},
          {"share", rise->component ? Json(Component::kNames[*rise->component]) : Json()},
          {"made_by", rise->stack ? WithStack(Json::object(), *rise->stack) : Json()},
          {"unsettled", rise->unsettled},
          {"from", Seconds(rise->first_us)},
          {"to", Seconds(rise->last_us)}};
}

Json FromCause(const Cause& cause) {
  Json json{{"type", Cause::kNames[cause.type]}, {"device", Device(cause.device)}};
  if (cause.per_second > 0) json["per_second"] = cause.per_second;
  if (cause.bytes > 0) json[cause.rose_outside ? "rise_bytes" : "context_bytes"] = Whole(cause.bytes);
  if (cause.host_bytes > 0) json["context_host_bytes"] = Whole(cause.host_bytes);
  if (cause.forecast) json["runs_out"] = FromForecast(cause.forecast);
  if (cause.type == Cause::kOtherProcess) json["free_bytes"] = Whole(cause.free_bytes);
  if (cause.rose_outside || cause.type == Cause::kOtherProcess) {
    json["processes"] = Array(cause.other_processes, [](const OtherProcess& each) {
      return Json{{"pid", each.pid}, {"name", OrNull(each.name)}, {"bytes", each.bytes}};
    });
  }
  return json;
}

}  // namespace

Json FromVerdict(Trend::Verdict verdict) {
  return verdict == Trend::kTooShort ? Json() : Json(verdict == Trend::kGrowing);
}

Json FromTrend(Trend::Verdict verdict) { return OrNull(std::string(Trend::kNames[verdict])); }

Json FromEvidence(const Evidence& evidence) {
  const Gain whole = evidence.Whole();
  return {{"source", Evidence::kNames[evidence.source]},
          {"from", whole.seconds},
          {"to", evidence.last_seconds},
          {"moments", evidence.moments},
          {"count", Whole(whole.count)},
          {"bytes", Whole(whole.bytes)},
          {"longest_life", OrNull(evidence.longest_life)}};
}

Json FromGrowth(const Growth& growth, uint64_t bucket_us) {
  const std::optional<Gain>& lead_in = growth.evidence.lead_in;
  const size_t first = lead_in ? static_cast<size_t>(lead_in->seconds / Seconds(bucket_us)) : growth.first;
  return {{"judged_by", Growth::kBasisNames[growth.basis]},
          {"count_per_second", growth.count_per_second},
          {"bytes_per_second", growth.bytes_per_second},
          {"owned_per_second", growth.owned_per_second},
          {"owned_host_bytes_per_second", growth.owned_host_per_second},
          {"side_effects",
           {{"device_bytes_per_second", growth.side_effects.device},
            {"host_bytes_per_second", growth.side_effects.host},
            {"descriptors_per_second", growth.side_effects.descriptors}}},
          {"exhausted_memory", growth.exhausted_memory},
          {"count_reached", growth.count_reached},
          {"bytes_reached", growth.bytes_reached},
          {"from", Seconds(first * bucket_us)},
          {"to", Seconds(growth.end * bucket_us)}};
}

Json FromForecast(const std::optional<Forecast>& forecast) {
  if (!forecast) return {};
  return {{"limit", Forecast::kNames[forecast->limit]},
          {"device", Device(forecast->device)},
          {"seconds", Whole(forecast->seconds)}};
}

Json FromSeries(const std::vector<float>& values) {
  return Array(values, [](double value) {
    return std::abs(value) < 100 && value != std::round(value) ? Json(std::round(value * 100) / 100)
                                                               : Whole(value);
  });
}

Json FromBreakdown(const MemoryBreakdown& memory) {
  const auto from_component = [](const Component& component) {
    return Json{{"type", Component::kNames[component.type]},
                {"estimated", component.estimated},
                {"bytes", Whole(component.bytes)},
                {"growth", Whole(component.growth)},
                {"history", FromSeries(component.series.mean)}};
  };
  const auto from_step = [](const StepUp& step) {
    return Json{{"time", Seconds(step.time_us)}, {"bytes", Whole(step.bytes)}};
  };
  return {{"where", memory.device < 0 ? "host" : "device"},
          {"device", Device(memory.device)},
          {"measured", memory.measured},
          {"from", Seconds(memory.first_us)},
          {"to", Seconds(memory.last_us)},
          {"bytes", Whole(memory.bytes)},
          {"growth", Whole(memory.growth)},
          {"growing", memory.measured || memory.trend.verdict == Trend::kGrowing
                          ? FromVerdict(memory.trend.verdict)
                          : Json()},
          {"bytes_per_second", memory.trend.per_second},
          {"runs_out", FromForecast(memory.forecast)},
          {"unexplained_steps", Array(memory.steps_up, from_step)},
          {"history", FromSeries(memory.total.mean)},
          {"shares", Array(memory.components, from_component)}};
}

Json FromPeak(const std::optional<PeakUse>& peak) {
  if (!peak) return {};
  return {{"time", Seconds(peak->time_us)},
          {"bytes", peak->bytes},
          {"holders", Array(peak->holders, FromCallAmount)}};
}

Json FromDiagnosis(const Process& process) {
  const Diagnosis& diagnosis = process.diagnosis;
  return {{"type", Cause::kNames[diagnosis.causes.front().type]},
          {"text", Conclusion(process)},
          {"causes", Array(diagnosis.causes, FromCause)},
          {"past_rise", FromPastRise(diagnosis.past_rise)},
          {"driver_version", OrNull(diagnosis.driver_version)},
          {"system", OrNull(diagnosis.system)}};
}

}  // namespace cudaledger::analyzer::json
