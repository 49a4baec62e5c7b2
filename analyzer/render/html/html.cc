// One HTML file that works offline: the page and scripts of page/, and the report as JSON that they draw.
#include "analyzer/render/html/html.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "absl/strings/str_replace.h"
#include "analyzer/render/html/stacks.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/text.h"

namespace cudaledger::analyzer {
namespace {

using json::Json;

// Made by the build. The report goes in place of kDataMark.
constexpr char kHtmlPage[] =
#include "html_page.inc"
    ;
constexpr std::string_view kDataMark = "{{report}}";

// Nothing in it can end the script element that holds it.
std::string Embedded(const std::string& text) { return absl::StrReplaceAll(text, {{"<", "\\u003c"}}); }

std::vector<std::string> ProblemsOf(const Report& report, const std::vector<Group>& groups) {
  std::vector<std::string> problems = report.unreadable;
  if (SawNoCuda(report)) problems.emplace_back("No process was seen to use CUDA.");
  for (const Group& group : groups) {
    for (const Merged<TrackingGap>& gap : group.gaps)
      problems.push_back(
          Describe(*gap.shown.item, report.processes.size() > 1 ? Who(group, gap.processes) : ""));
    if (!group.missing.empty())
      problems.push_back(
          fmt::format("There is no ledger of {} of {}.", Ranks(group.missing), group.world_size));
  }
  return problems;
}

}  // namespace

void RenderHtml(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  std::ostringstream text;
  RenderText(merged, {}, text);

  const std::string_view page = kHtmlPage;
  const size_t mark = page.find(kDataMark);
  out << page.substr(0, mark)
      << Embedded(
             json::Opened({{"version", CUDALEDGER_VERSION},
                           {"verdict", Printable(VerdictWords(merged))},
                           {"alarming", merged.verdict.alarming},
                           {"problems", json::Array(ProblemsOf(merged.report, merged.groups), Printable)},
                           {"text", text.str()}}))
      << ",\"processes\":[";
  HtmlStacks stacks(options.source);
  const char* separator = "\n";
  for (const Group& group : merged.groups) {
    std::map<const Process*, std::string> reasons;
    for (const Difference& difference : group.differences) {
      for (const Process* process : difference.processes) reasons[process] = ReasonsOf(difference);
    }
    // The page opens on the process that the text report shows first.
    const Process* shown = group.findings.empty() ? nullptr : group.findings.front().shown.process;
    for (const Process* process : group.processes) {
      Json data = HtmlProcess(*process, options, stacks);
      data["differs"] = reasons[process];
      data["worst"] = process == shown;
      out << std::exchange(separator, ",\n") << Embedded(json::Dump(data));
    }
  }
  out << "],\n\"frames\":" << Embedded(json::Dump(stacks.frames()))
      << fmt::format(",\n\"nodes\":[{}]}}", fmt::join(stacks.nodes(), ","))
      << page.substr(mark + kDataMark.size());
}

}  // namespace cudaledger::analyzer
