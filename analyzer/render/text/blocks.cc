// Lays out each block: a headline, the stack, then what to do.
#include "analyzer/render/text/blocks.h"

#include <fmt/format.h>

#include "analyzer/render/finding_phrases.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/holder_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"
#include "analyzer/render/process_phrases.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kCallers = 3;
constexpr size_t kSparklineWidth = 12;

void PrintHandles(Page& page, const Site& site) {
  for (const ListedHandle& handle : site.handles) {
    if (site.kind->Is(kSampled)) {
      page.Line(fmt::format("    {:#x}  stands for {} B  thread {}  at {}", handle.value,
                            Number(handle.bytes), handle.thread, Duration(handle.time_us())));
      continue;
    }
    page.Line(fmt::format("    {:#x}{}  device {}  context {}  thread {}  at {}{}", handle.value,
                          handle.bytes != 0 ? "  " + Number(handle.bytes) + " B" : "", site.device,
                          handle.context(), handle.thread, Duration(handle.time_us()),
                          handle.name.empty() ? "" : "  \"" + handle.name + "\""));
  }
}

// One line can be a wrapper through which several leaks pass. The stack shown is only the largest.
void PrintOtherCallers(Page& page, const Process& process, const Finding& finding) {
  const AttributedStack& shown = process.MainSite(finding).stack;
  for (size_t i = 1; i < std::min<size_t>(finding.sites.size(), 3); ++i) {
    const Site& site = process.sites[finding.sites[i]];
    const Frame* caller =
        site.stack.line_key == shown.line_key ? CallerApartFrom(site.stack, shown) : site.stack.Blamed();
    const bool slight =
        site.totals.count <= finding.totals.count / 20 && site.totals.bytes <= finding.totals.bytes / 20;
    if (caller == nullptr || slight) continue;
    page.Line(fmt::format("  {} of them from {} {}", Number(site.totals.count), FrameName(*caller),
                          FramePlace(*caller)));
  }
}

void PrintHolders(Page& page, std::string_view title, const std::vector<CallAmount>& holders) {
  for (size_t i = 0; i < holders.size() && (i < 1 || page.options().all); ++i) {
    page.Line(fmt::format("  {:<{}} {}, {}", i == 0 ? title : "", title.size(), Amounts({holders[i].amount}),
                          OneLine(holders[i].stack)));
  }
}

void PrintHeldBy(Page& page, const std::vector<HolderRow>& rows) {
  size_t column = 0;
  for (const HolderRow& row : rows) column = std::max(column, row.path.size());
  for (const HolderRow& row : rows) {
    const std::string padding(row.details.empty() ? 0 : column + 2 - row.path.size(), ' ');
    page.Labelled("  held by  " + row.path, Page::kStrong, padding + row.details);
  }
}

void PrintRelated(Page& page, std::string_view title, const AttributedStack& stack) {
  if (!page.options().all)
    return page.Line(fmt::format("  {} {}{}", title, stack.api.empty() ? "" : "by ", OneLine(stack)));
  page.Line(fmt::format("  {}:", title));
  page.Stack("in", stack, kCallers);
}

void PrintMisuse(Page& page, const Error& error) {
  if (error.type == format::ErrorType::kInvalidRelease) {
    if (!error.related)
      return page.Line("  No such handle is alive: it was never made, or was released long before.");
    if (error.bytes == 0 && error.related_kind == &Info(Kind::kGraphMemory)) {
      PrintRelated(page, "The allocation was only added to a graph", *error.related);
      return page.Line("  Its memory exists once the graph is launched, and can be freed only then.");
    }
    return PrintRelated(page, fmt::format("The address is {} bytes into memory made", Number(error.bytes)),
                        *error.related);
  }
  if (error.related)
    PrintRelated(page, fmt::format("The {} was made", error.related_kind->singular), *error.related);
  if (error.first_release) PrintRelated(page, "It was first released", *error.first_release);
  if (error.type == format::ErrorType::kMismatchedRelease && error.related) {
    page.Line(fmt::format("  Release it with {}.", ReleaseCall(*error.related_kind, *error.related)));
  }
}

void PrintHeadline(Page& page, const Process& process, const Finding& finding) {
  const Site& site = process.MainSite(finding);
  std::set<int> devices;
  for (const size_t number : finding.sites) devices.insert(process.sites[number].device);
  std::string headline = Headline(site, finding);
  if (*devices.rbegin() > 0) headline += fmt::format(", device {}", fmt::join(devices, " and "));
  if (page.options().all && finding.sites.size() > devices.size())
    headline += fmt::format(", through {} stacks", Number(finding.sites.size()));
  if (finding.growth.growing()) headline += "  " + Sparkline(SeriesOf(finding), kSparklineWidth);
  page.BlankLine();
  const bool mild = site.status == Status::kReclaimed && !finding.growth.growing();
  page.Labelled(Label(process, site, finding.totals), mild ? Page::kWarning : Page::kAlarm, "  " + headline);
}

}  // namespace

void PrintWithKnownHolder(Page& page, const Process& process, const Finding& finding, const Holder& holder) {
  const Site& site = process.MainSite(finding);
  PrintHeadline(page, process, finding);
  page.Stack("made in", site.stack, 0, site.kind);
  PrintHeldBy(page, {{holder.path, "(as above)"}});
}

void PrintBlock(Page& page, const Process& process, const Finding& finding, const Error* failure) {
  const Site& site = process.MainSite(finding);
  PrintHeadline(page, process, finding);
  for (const size_t number : finding.sites) {
    const Site& each = process.sites[number];
    if (page.options().all && finding.sites.size() > 1)
      page.Line("  " + Headline(*each.kind, each.totals) + ":");
    if (page.options().all || &each == &site) page.Stack("made in", each.stack, kCallers, each.kind);
    PrintHandles(page, each);
  }
  for (const size_t number :
       page.options().all || page.options().list ? finding.explained : std::vector<size_t>()) {
    const Site& each = process.sites[number];
    page.Line(fmt::format("  {}: {}", Headline(*each.kind, each.totals), OneLine(each.stack)));
    PrintHandles(page, each);
  }
  if (!page.options().all) PrintOtherCallers(page, process, finding);
  PrintHeldBy(page, HolderRows(process, finding.totals, HoldersToShow(process, finding), page.options().all));
  for (const std::string& remark : Remarks(process, finding, failure, page.options().all))
    page.Line("  " + remark);
  if (failure != nullptr && !failure->by_bytes.empty() &&
      failure->by_bytes.front().stack.line_key != site.stack.line_key) {
    PrintHolders(page, "Most bytes then:", failure->by_bytes);
  }
}

void PrintBriefly(Page& page, const Process& process, const Finding& finding) {
  const Site& site = process.MainSite(finding);
  page.Labelled(Label(process, site, finding.totals), Page::kWarning,
                fmt::format("  {}: {}", Headline(site, finding), OneLine(site.stack)));
}

void PrintRise(Page& page, const Process& process, const Finding& line, const std::string& where) {
  const Site& site = process.MainSite(line);
  // A rise leaves out the start-up.
  const bool has_older = !site.kind->Is(kSampled) && line.growth.evidence.count >= 1 &&
                         line.totals.count > Whole(line.growth.evidence.count);
  page.BlankLine();
  page.Labelled("ROSE", Page::kWarning,
                fmt::format("  {}{}{}{}", DescribeRise(*site.kind, line.growth.evidence), where,
                            SinceRise(line.growth.evidence),
                            has_older ? "; " + Number(line.totals.count) + " are alive" : ""));
  page.Stack("made in", site.stack, 0, site.kind);
  std::vector<HolderRow> holders = HolderRows(process, line.totals, HoldersToShow(process, line), false);
  holders.resize(std::min<size_t>(holders.size(), 1));
  PrintHeldBy(page, holders);
}

void PrintSite(Page& page, const Process& process, size_t number) {
  const Site& site = process.sites[number];
  page.BlankLine();
  page.Labelled(Label(process, site, site.totals), Page::kFaint,
                fmt::format("  {} ({})", Headline(*site.kind, site.totals), WhyNoFinding(site)));
  page.Stack("made in", site.stack, kCallers, site.kind);
  PrintHandles(page, site);
  PrintHeldBy(page, HolderRows(process, site.totals, site.holders, false));
  for (const std::string& remark : Annotated(process, {number})) page.Line("  " + remark);
}

void PrintBlock(Page& page, const Process&, const Error& error) {
  page.BlankLine();
  page.Labelled((error.baseline.known() ? "KNOWN " : "") + ErrorLabel(error),
                error.baseline.known()                   ? Page::kFaint
                : error.IsMisuse() || LeadsReport(error) ? Page::kAlarm
                                                         : Page::kWarning,
                "  " + Headline(error));
  page.Stack("failed in", error.stack, error.related ? 1 : 2, error.kind);
  if (const std::string compared = Compared(error.baseline); !compared.empty()) page.Line("  " + compared);
  if (error.IsMisuse()) return PrintMisuse(page, error);
  if (error.related)
    return PrintRelated(page, fmt::format("It overlaps the {} made", error.related_kind->singular),
                        *error.related);
  for (const std::string& line : ExplainFailure(error, page.options().all)) page.Line("  " + line);
  if (LeadsReport(error)) return;
  PrintHolders(page, "Most bytes then:  ", error.by_bytes);
  PrintHolders(page, "Most handles then:", error.by_count);
}

void PrintBriefly(Page& page, const Process&, const Error& error) {
  page.Labelled(ErrorLabel(error), Page::kWarning,
                fmt::format("  {}, {}: {}", Times(error.count),
                            LeadsReport(error) && error.cause != Error::kUnknown
                                ? "because of " + std::string(CauseInBrief(error))
                                : Failure(error),
                            OneLine(error.stack)));
}

void PrintContext(Page& page, const Context& context) {
  const format::Context& record = context.record;
  std::string text = Headline(context);
  if (page.options().all) {
    if (record.host_cost != 0) text += fmt::format(" ({} on the host)", Size(record.host_cost));
    text += context.contents.empty() ? ", with nothing tracked in it"
                                     : ", with " + Amounts(context.contents, kKindCount);
  }
  const bool with_stack = context.opener.has_value();
  if (context.unused && !context.stray) text += "; nothing was ever made in it";
  if (with_stack) page.BlankLine();
  page.Labelled(context.stray ? "STRAY CONTEXT  " : "", Page::kWarning, text);
  if (with_stack) page.Stack("opened in", *context.opener, kCallers);
  for (const std::string& advice : context.stray ? StrayAdvice(context) : std::vector<std::string>())
    page.Line("  " + advice);
  if (with_stack) page.BlankLine();
}

void PrintGap(Page& page, const TrackingGap& gap, const std::string& who) {
  page.Labelled("INCOMPLETE", Page::kAlarm, "  " + Describe(gap, who));
}

}  // namespace cudaledger::analyzer
