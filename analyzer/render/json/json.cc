// The JSON report, schema 1. Fields may be added; none may change its meaning.
#include "analyzer/render/json/json.h"

#include <fmt/core.h>

#include <utility>

#include "analyzer/render/json/parts.h"

namespace cudaledger::analyzer {

namespace {

// By these, a later run that has this report as its baseline finds the lines again. They come from the source
// files, and so stand apart from what the ledger says.
json::Json LineHashesOf(const Process& process) {
  std::map<std::string_view, std::map<int, uint64_t>> files;
  const auto add = [&](const AttributedStack& stack) {
    for (const size_t number : CallPath(stack)) {
      const Frame& frame = *stack.frames[number];
      if (const uint64_t hash = stack.sources->HashOf(frame); hash != 0) files[frame.file][frame.line] = hash;
    }
  };
  for (const Site& site : process.sites) {
    if (site.status != Status::kHeld || site.growth.verdict >= Trend::kRose) add(site.stack);
  }
  for (const auto* errors : {&process.errors, &process.known_errors}) {
    for (const Error& error : *errors) add(error.stack);
  }
  json::Json lines = json::Json::array();
  for (const auto& [file, hashes] : files) {
    for (const auto& [line, hash] : hashes)
      lines.push_back({{"file", file}, {"line", line}, {"hash", json::Hash(hash)}});
  }
  return lines;
}

}  // namespace

void RenderJson(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  using json::Json;
  const Report& report = merged.report;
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
  json::StackWriter stacks;
  const char* separator = "\n";
  for (const Process& process : report.processes)
    json::RenderProcess(process, options, stacks, out << std::exchange(separator, ",\n"));
  out << "],\n\"merged\":[";
  separator = "\n";
  // One process's findings would only be repeated.
  for (const Group& group : merged.groups) {
    if (group.processes.size() > 1 || !group.missing.empty())
      json::RenderGroup(report, group, options, out << std::exchange(separator, ",\n"));
  }
  out << "],\n\"line_hashes\":" << json::Dump(json::Array(report.processes, LineHashesOf)) << "}\n";
}

}  // namespace cudaledger::analyzer
