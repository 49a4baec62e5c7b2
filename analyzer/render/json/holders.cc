// Writes holders, and the search that found them, as JSON.
#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer::json {

Json FromHolder(const Holder& holder) {
  Json json{{"path", holder.path},
            {"count", holder.count},
            {"bytes", holder.bytes},
            {"type", Holder::kTypeNames[holder.type]},
            {"time", Seconds(holder.time_us)}};
  if (holder.cause != format::Holding::kNoCause) json["cause"] = Holder::kCauseNames[holder.cause];
  if (!holder.file.empty()) json["file"] = holder.file;
  if (!holder.container.empty())
    json["container"] = {{"type", holder.container}, {"size", holder.container_size}};
  return json;
}

Json FromSearch(const std::optional<HolderSearch>& search) {
  if (!search) return {};
  return {{"trigger", HolderSearch::kTriggerNames[search->trigger]},
          {"time", Seconds(search->time_us)},
          {"pause", Seconds(search->pause_us)},
          {"duration", Seconds(search->duration_us)},
          {"python", search->python},
          {"native", search->native},
          {"python_problem", OrNull(search->python_problem)},
          {"native_problem", OrNull(search->native_problem)}};
}

}  // namespace cudaledger::analyzer::json
