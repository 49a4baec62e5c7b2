// JUnit XML: a suite for each program or job, and a case for each finding. It fails when --error-exitcode
// would.
#include <fmt/core.h>
#include <fmt/format.h>

#include <sstream>

#include "absl/strings/str_replace.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/finding_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

// For text that is printable already. XML forbids the last two characters, even escaped.
std::string XmlEscaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"\xEF\xBF\xBE", "\\ufffe"},
                                    {"\xEF\xBF\xBF", "\\uffff"}});
}
std::string XmlAttribute(std::string_view text) { return XmlEscaped(Printable(text)); }

struct Suite {
  enum Result : uint8_t { kPassed, kFailure, kError, kSkipped };

  // Without a line number, a case keeps its name across edits, and so its history.
  void Add(const std::string& title, Result result, std::string_view message = "",
           const std::string& text = "") {
    constexpr const char* kElements[] = {"", "failure", "error", "skipped"};
    const size_t repeat = ++titles[title];
    ++results[result];
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}{}\" time=\"0\">", XmlAttribute(name),
                         XmlAttribute(title), repeat > 1 ? fmt::format(" ({})", repeat) : "");
    if (result != kPassed)
      cases += fmt::format("<{0} message=\"{1}\">{2}</{0}>", kElements[result], XmlAttribute(message),
                           XmlEscaped(text));
    cases += "</testcase>\n";
  }

  void Write(std::ostream& out) const {
    out << fmt::format(
               "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
               "time=\"0\">\n",
               XmlAttribute(name), results[kPassed] + results[kFailure] + results[kError] + results[kSkipped],
               results[kFailure], results[kError], results[kSkipped])
        << cases << "  </testsuite>\n";
  }

  std::string name;
  std::string cases = {};
  size_t results[4] = {};
  std::map<std::string, size_t> titles = {};
};

// What --fail-on does not count is skipped.
template <class Item>
void AddCase(Suite& suite, const RenderOptions& options, const Group& group, const Merged<Item>& merged,
             std::string_view subject, const AttributedStack& stack, const std::string& message, bool fails) {
  std::ostringstream text;
  Page page(text, options);
  PrintBlock(page, *merged.shown.process, *merged.shown.item);
  if (group.processes.size() > 1) page.Line("  Seen in " + Who(group, merged.processes) + ".");
  suite.Add(
      fmt::format("{} in {}", subject, stack.Blamed() != nullptr ? FrameName(*stack.Blamed()) : stack.api),
      fails ? Suite::kFailure : Suite::kSkipped, message + ": " + OneLine(stack), text.str());
}

Suite SuiteOf(const Group& group, RenderOptions options) {
  options.colour = false;
  Suite suite{"cudaledger." +
              (group.mixed ? "programs without findings" : ProgramOf(*group.processes.front()))};
  for (const Merged<Finding>& merged : group.findings) {
    const Process& process = *merged.shown.process;
    const Finding& finding = *merged.shown.item;
    const Site& site = process.MainSite(finding);
    AddCase(suite, options, group, merged, site.kind->name, site.stack,
            Label(process, site, finding.totals) + " " + Headline(site, finding),
            std::ranges::any_of(finding.sites,
                                [&](size_t each) { return Fails(process.sites[each], options.fail_on); }));
  }
  for (const Merged<Error>& merged : group.errors) {
    const Error& error = *merged.shown.item;
    AddCase(suite, options, group, merged, error.type_name, error.stack,
            ErrorLabel(error) + " " + Headline(error), Fails(error, options.fail_on));
  }
  for (const Merged<TrackingGap>& gap : group.gaps)
    suite.Add("tracking is complete", Suite::kError, gap.shown.item->cause);
  if (suite.cases.empty()) suite.Add("no findings", Suite::kPassed);
  return suite;
}

}  // namespace

void RenderJunit(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cudaledger\">\n";
  const Report& report = merged.report;
  Suite whole{"cudaledger"};
  for (const std::string& problem : report.unreadable)
    whole.Add("ledger is readable", Suite::kError, problem);
  if (SawNoCuda(report)) whole.Add("CUDA was tracked", Suite::kError, "no process was seen to use CUDA");
  for (const std::string& warning : WarningsOf(report))
    whole.Add("no leak is hidden", Suite::kSkipped, warning);
  if (!whole.cases.empty()) whole.Write(out);
  for (const Group& group : merged.groups) SuiteOf(group, options).Write(out);
  out << "</testsuites>\n";
}

}  // namespace cudaledger::analyzer
