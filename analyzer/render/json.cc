// The JSON report, schema 1. Fields may be added; none may change its meaning.
#include "analyzer/render/json_group.h"
#include "analyzer/render/json_process.h"
#include "analyzer/render/json_values.h"

namespace cudaledger {

void RenderJson(const Report& report, const RenderOptions& options, std::ostream& out) {
  using json::Json;
  const auto from_rule = [](const RuleUse& use) {
    return Json{{"rule", use.rule},
                {"place", use.place},
                {"sites", use.sites},
                {"count", use.count},
                {"bytes", use.bytes}};
  };
  out << json::Opened({{"schema", 1},
                       {"unreadable", report.unreadable},
                       {"older_ledgers", report.older_ledgers},
                       {"since", json::OrNull(report.since)},
                       {"suppressions", json::Array(report.rules, from_rule)}})
      << ",\"processes\":[";
  json::OriginWriter origins;
  const char* separator = "\n";
  for (const Process& process : report.processes)
    json::RenderProcess(process, options, origins, out << std::exchange(separator, ",\n"));
  out << "],\n\"merged\":[";
  separator = "\n";
  // One process's findings would only be repeated.
  for (const Group& group : GroupsOf(report)) {
    if (group.processes.size() > 1 || !group.missing.empty())
      json::RenderGroup(report, group, options, out << std::exchange(separator, ",\n"));
  }
  out << "]}\n";
}

}  // namespace cudaledger
