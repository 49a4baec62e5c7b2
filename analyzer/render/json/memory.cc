// Writes what the histories showed as JSON.
#include <cmath>

#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer::json {
namespace {

Json FromPastRise(const std::optional<PastRise>& rise) {
  if (!rise) return {};
  return {{"device", Device(rise->device)},
          {"bytes", Whole(rise->bytes)},
          {"untracked", rise->untracked},
          {"share", rise->share ? Json(Share::kNames[*rise->share]) : Json()},
          {"made_by", rise->origin ? WithOrigin(Json::object(), *rise->origin) : Json()},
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
    json["processes"] = Array(cause.neighbours, [](const Neighbour& each) {
      return Json{{"pid", each.pid}, {"name", OrNull(each.name)}, {"bytes", each.bytes}};
    });
  }
  return json;
}

}  // namespace

Json FromVerdict(Trend::Verdict verdict) {
  return verdict == Trend::kTooShort ? Json() : Json(verdict == Trend::kGrowing);
}

Json FromGrowth(const Growth& growth, uint64_t bucket_us) {
  return {{"judged_by", Growth::kBasisNames[growth.basis]},
          {"count_per_second", growth.count_per_second},
          {"bytes_per_second", growth.bytes_per_second},
          {"owned_per_second", growth.owned_per_second},
          {"owned_host_bytes_per_second", growth.owned_host_per_second},
          {"side_effects",
           {{"device_bytes_per_second", growth.side_effects.device},
            {"host_bytes_per_second", growth.side_effects.host},
            {"descriptors_per_second", growth.side_effects.descriptors}}},
          {"count_reached", growth.count_reached},
          {"bytes_reached", growth.bytes_reached},
          {"from", Seconds(growth.first * bucket_us)},
          {"to", Seconds(growth.end * bucket_us)}};
}

Json FromForecast(const std::optional<Forecast>& forecast) {
  if (!forecast) return {};
  return {{"limit", Forecast::kNames[forecast->limit]},
          {"device", Device(forecast->device)},
          {"seconds", Whole(forecast->seconds)}};
}

Json FromCurve(const std::vector<float>& values) {
  return Array(values, [](double value) {
    return std::abs(value) < 100 && value != std::round(value) ? Json(std::round(value * 100) / 100)
                                                               : Whole(value);
  });
}

Json FromAccount(const Account& account) {
  const auto from_share = [](const Share& share) {
    return Json{{"type", Share::kNames[share.type]},
                {"estimated", share.estimated},
                {"bytes", Whole(share.bytes)},
                {"growth", Whole(share.growth)},
                {"history", FromCurve(share.curve.mean)}};
  };
  const auto from_moment = [](const Moment& moment) {
    return Json{{"time", Seconds(moment.time_us)}, {"bytes", Whole(moment.bytes)}};
  };
  return {{"where", account.device < 0 ? "host" : "device"},
          {"device", Device(account.device)},
          {"measured", account.measured},
          {"from", Seconds(account.first_us)},
          {"to", Seconds(account.last_us)},
          {"bytes", Whole(account.bytes)},
          {"growth", Whole(account.growth)},
          {"growing", account.measured || account.trend.verdict == Trend::kGrowing
                          ? FromVerdict(account.trend.verdict)
                          : Json()},
          {"bytes_per_second", account.trend.per_second},
          {"runs_out", FromForecast(account.forecast)},
          {"unexplained_steps", Array(account.moments, from_moment)},
          {"history", FromCurve(account.total.mean)},
          {"shares", Array(account.shares, from_share)}};
}

Json FromPeak(const std::optional<PeakUse>& peak) {
  if (!peak) return {};
  return {{"time", Seconds(peak->time_us)},
          {"bytes", peak->bytes},
          {"holders", Array(peak->holders, FromHolder)}};
}

Json FromConclusion(const Process& process) {
  const Conclusion& conclusion = process.conclusion;
  return {{"type", Cause::kNames[conclusion.causes.front().type]},
          {"text", ClosingSentence(process)},
          {"causes", Array(conclusion.causes, FromCause)},
          {"past_rise", FromPastRise(conclusion.past_rise)},
          {"driver_version", OrNull(conclusion.driver_version)},
          {"system", OrNull(conclusion.system)}};
}

}  // namespace cudaledger::analyzer::json
