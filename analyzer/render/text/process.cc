// Fits a process's findings, contexts and notes on a screen.
#include <fmt/format.h>

#include <utility>

#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/holder_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

// Without --top or --all, blocks are shown in full until a process has used this many lines, then one
// to a line up to the second number.
constexpr size_t kLinesInFull = 15;
constexpr size_t kLinesInAll = 27;
constexpr size_t kRisenShown = 3;
constexpr size_t kContextsShown = 2;
constexpr size_t kUnrecordedShown = 2;

// Returns the sites that were shown with their holders.
std::set<size_t> PrintFindings(Page& page, const Process& process) {
  std::set<size_t> with_holders;
  const RenderOptions& options = page.options();
  const bool unlimited = options.all || options.list || options.top;
  const size_t start = page.lines();
  size_t omitted = 0;
  bool brief = false;
  // Errors and findings each get at least one block in full, unless they are minor.
  const auto show = [&](size_t rank, auto in_full, auto briefly, bool minor = false) {
    const size_t used = page.lines() - start;
    if ((options.top && rank >= *options.top) || (!unlimited && rank != 0 && used >= kLinesInAll)) {
      ++omitted;
    } else if (unlimited || (!minor && (rank == 0 || used < kLinesInFull))) {
      brief = false;
      in_full();
    } else {
      if (!std::exchange(brief, true)) page.BlankLine();
      briefly();
    }
  };
  const auto show_error = [&](size_t rank, const Error& error) {
    show(
        rank, [&] { PrintBlock(page, process, error); }, [&] { PrintBriefly(page, process, error); });
  };

  std::map<std::pair<LineKey, const KindInfo*>, const Error*> failures;
  for (const Error& error : process.errors) {
    if (!error.IsMisuse() && !error.related && !LeadsReport(error) && !options.all)
      failures.try_emplace({error.stack.line_key, error.kind}, &error);
  }
  std::vector<const Error*> told;
  std::set<std::pair<std::string, std::string>> known_holders;
  const auto show_finding = [&](size_t rank) {
    const Finding& finding = process.findings[rank];
    const Site& site = process.MainSite(finding);
    const auto in_full = [&] {
      const auto failure = failures.extract({site.stack.line_key, site.kind});
      if (failure) told.push_back(failure.mapped());
      if (const Error* caused = FailureCausedBy(process, finding);
          caused != nullptr && caused->in_pool && !options.all)
        told.push_back(caused);
      const std::vector<Holder> holders = HoldersToShow(process, finding);
      if (!holders.empty()) with_holders.insert(finding.sites.begin(), finding.sites.end());
      const bool is_known = !holders.empty() &&
                            !known_holders.emplace(holders[0].file, holders[0].path).second &&
                            HolderRows(process, finding.totals, holders, false).size() == 1;
      if (is_known && !options.all && !options.list && !failure && finding.totals.lost == 0 &&
          !finding.growth.exhausted_memory && site.kind->pool != nullptr)
        return PrintWithKnownHolder(page, process, finding, holders[0]);
      PrintBlock(page, process, finding, failure ? failure.mapped() : nullptr);
    };
    show(
        rank, in_full, [&] { PrintBriefly(page, process, finding); },
        // What is merely in use must not crowd out what grows.
        (IsUrgent(process.findings.front()) || process.diagnosis.IsGrowth()) && IsSteady(process, finding));
  };
  size_t next = 0;
  for (; next < process.findings.size() && process.findings[next].growth.exhausted_memory; ++next)
    show_finding(next);
  for (size_t rank = 0; const Error& error : process.errors) {
    if (LeadsReport(error)) show_error(rank++, error);
  }
  for (; next < process.findings.size() && IsUrgent(process.findings[next]); ++next) show_finding(next);
  for (size_t rank = 0; const Error& error : process.errors) {
    if (error.IsMisuse()) show_error(rank++, error);
  }
  for (; next < process.findings.size(); ++next) show_finding(next);
  for (size_t rank = 0; const Error& error : process.errors) {
    if (!error.IsMisuse() && !LeadsReport(error) && std::ranges::count(told, &error) == 0)
      show_error(rank++, error);
  }
  page.Omitted(omitted);
  if (page.lines() != start) page.BlankLine();
  return with_holders;
}

void PrintHeld(Page& page, const Process& process) {
  if (page.options().all) {
    for (const Error& error : process.known_errors) PrintBlock(page, process, error);
    for (size_t number = 0; number < process.sites.size(); ++number) {
      if (!process.sites[number].IsFinding()) PrintSite(page, process, number);
    }
    page.BlankLine();
    for (const Checkpoint& checkpoint : process.checkpoints)
      page.Line(fmt::format("Checkpoint \"{}\" at {}", checkpoint.name, Duration(checkpoint.time_us)));
    return page.BlankLine();
  }
  std::vector<std::string> parts;
  // A user who has forgotten a library's objects wants to know which of its memory is not their fault.
  for (const HeldTotal& total : process.held) {
    const auto is_its_object = [&](const Finding& finding) {
      const Site& site = process.MainSite(finding);
      return site.kind->Is(kLibraryHandle) && site.held_by.empty() &&
             cudaledger::TitleOf(site.kind->catalog_file) == total.held_by.name;
    };
    if (total.bytes == 0 || std::ranges::none_of(process.findings, is_its_object)) continue;
    parts.push_back(fmt::format("{} by {}", Size(total.bytes), total.held_by.name));
  }
  if (!parts.empty()) page.Line(fmt::format("Kept on purpose, and no leak: {}.", fmt::join(parts, ", ")));
}

void PrintUnrecorded(Page& page, const Process& process) {
  for (size_t i = 0; i < process.unrecorded.size() && (i < kUnrecordedShown || page.options().all); ++i) {
    const CallAmount& each = process.unrecorded[i];
    page.Line(fmt::format("Not recorded, and perhaps released since: {} from {}.", Amounts({each.amount}),
                          OneLine(each.stack)));
  }
}

void PrintContexts(Page& page, const Process& process) {
  size_t shown = 0;
  for (const Context& context : process.contexts) {
    if (page.options().all || (context.stray && shown++ < kContextsShown)) PrintContext(page, context);
  }
  if (shown > kContextsShown)
    page.Line(fmt::format("... and {}.", Count(shown - kContextsShown, "more context")), Page::kFaint);
}

}  // namespace

void PrintRisen(Page& page, const Process& process) {
  const size_t shown = std::min(process.risen.size(), page.options().all ? SIZE_MAX : kRisenShown);
  for (const Finding& line : std::span(process.risen).first(shown)) PrintRise(page, process, line, "");
  if (shown < process.risen.size())
    page.Line(fmt::format("... and {} that rose; --all shows them.",
                          Count(process.risen.size() - shown, "more line")),
              Page::kFaint);
  if (shown != 0) page.BlankLine();
}

void PrintProcess(Page& page, const Process& process) {
  page.Labelled("cudaledger: ", Page::kStrong,
                fmt::format("{} ({}) {}", CommandOf(process, page.options()), WhoIs(process),
                            DescribeOutcome(process)));
  const std::set<size_t> with_holders = PrintFindings(page, process);
  PrintRisen(page, process);
  if (page.options().largest_holders && process.search) PrintLargestHolders(page, process, with_holders);
  PrintOlderHolders(page, process);
  PrintContexts(page, process);
  PrintHeld(page, process);
  for (const Pool& pool : process.pools) {
    if (const std::string remark = RemarkOnPool(process, pool); !remark.empty()) page.Line(remark);
  }
  for (const std::string& note : process.notes) page.Line(note);
  PrintUnrecorded(page, process);
  PrintMemoryAndClosing(page, process);
}

}  // namespace cudaledger::analyzer
