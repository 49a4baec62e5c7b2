// Words each block: a headline, the stack, then what to do.
#include "analyzer/render/text_blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "analyzer/findings/keepers.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/phrases.h"

namespace cudaledger {
namespace {

constexpr size_t kCallers = 3;
constexpr size_t kSparklineWidth = 12;

std::string Label(const Process& process, const Site& site) {
  if (site.growth.growing()) return "GROWING";
  if (site.status == Status::kReclaimed) return "RECLAIMED";
  return process.state == State::kExited ? "UNRELEASED" : "STILL HELD";
}

std::string Headline(const KindInfo& kind, const Totals& totals) {
  std::string text = Count(totals.count, kind.singular, kind.plural);
  if (totals.bytes != 0) text += ", " + Size(totals.bytes);
  if (totals.reserved_bytes != 0) text += ", reserving " + Size(totals.reserved_bytes);
  if (totals.owned_bytes != 0) text += ", owning " + Size(totals.owned_bytes);
  if (totals.device_cost != 0) text += ", about " + Size(totals.device_cost) + " on the device";
  if (totals.host_cost >= 1 << 20)
    text += (totals.device_cost != 0 ? " and " : ", about ") + Size(totals.host_cost) + " on the host";
  return text;
}

// What has been released is given at its highest.
std::string Headline(const Site& site, const Finding& finding) {
  std::string text = Headline(*site.kind, finding.totals);
  if (site.status == Status::kReleased && !finding.counts.empty()) {
    const auto highest = [](const std::vector<float>& values) {
      return static_cast<uint64_t>(std::accumulate(
          values.begin(), values.end(), 0.0F,
          [](float most, float each) { return each > most && each < 1e18F ? std::ceil(each) : most; }));
    };
    Totals most;
    most.count = highest(finding.counts);
    (site.kind->Is(kLibraryHandle) ? most.owned_bytes : most.bytes) = highest(finding.bytes);
    text = "up to about " + Headline(*site.kind, most);
  }
  return finding.growth.growing() ? text + ", " + Rate(finding.growth) : text;
}

std::string ReleaseCall(const KindInfo& kind, const Origin& origin) {
  // Each of cuSOLVER's parts has its own.
  if (&kind == &Info(Kind::kCusolverHandle))
    return absl::StrReplaceAll(origin.hooked_api, {{"Create", "Destroy"}});
  const char* call =
      origin.through_runtime && kind.runtime_release != nullptr ? kind.runtime_release : kind.driver_release;
  return call == nullptr ? "its own call" : call;
}

std::string Failure(const Error& error) {
  return error.code_meaning.empty() ? fmt::format("error {}", error.code)
                                    : fmt::format("{} (error {})", error.code_meaning, error.code);
}

std::string Times(uint64_t count) { return count == 1 ? "once" : Number(count) + " times"; }

std::string Advice(const Process& process, const Site& site, const Finding& finding, bool ran_out) {
  if (!site.held_by.empty()) {
    const std::string_view off = SwitchOf(site.held_by);
    return fmt::format("Kept by {}: the stack shows who made it grow, not who holds on to it.{}",
                       site.held_by, off.empty() ? "" : fmt::format(" Try `{}`.", off));
  }
  if (site.status == Status::kReleased) {
    return process.state == State::kExited ? "Nothing was left at exit, but it grew until the final clean-up."
                                           : "Nothing is held just now, but what is held keeps growing.";
  }
  if (finding.growth.growing() && finding.growth.count_per_second <= 0)
    return site.kind->Is(kLibraryHandle) ? "What it owns keeps growing."
                                         : "Their number is steady; their size grows.";
  if (IsSteady(process, finding) && !ran_out)
    return fmt::format("Not growing. If it is not in use, release it with {}.",
                       ReleaseCall(*site.kind, site.origin));
  return fmt::format("Release {} with {}{}", finding.totals.count == 1 ? "it" : "each",
                     ReleaseCall(*site.kind, site.origin),
                     site.status == Status::kReclaimed ? "; only the end of the context did." : ".");
}

std::string ErrorLabel(const Error& error) {
  return absl::AsciiStrToUpper(absl::StrReplaceAll(error.type, {{"_", " "}}));
}

void PrintHandles(Page& page, const Site& site) {
  for (const format::Handle& handle : site.handles) {
    page.Line(fmt::format("    {:#x}{}  device {}  context {}  thread {}  at {}", handle.value,
                          handle.bytes != 0 ? "  " + Number(handle.bytes) + " B" : "", site.device,
                          handle.context, handle.thread, Duration(handle.time_us)));
  }
}

// One line can be a wrapper through which several leaks pass. The stack shown is only the largest.
void PrintOtherCallers(Page& page, const Process& process, const Finding& finding) {
  const Origin& shown = process.sites[finding.sites.front()].origin;
  for (size_t i = 1; i < std::min<size_t>(finding.sites.size(), 3); ++i) {
    const Site& site = process.sites[finding.sites[i]];
    const Frame* caller =
        BlameKey(site.origin) == BlameKey(shown) ? CallerApartFrom(site.origin, shown) : site.origin.Blamed();
    const bool slight =
        site.totals.count <= finding.totals.count / 20 && site.totals.bytes <= finding.totals.bytes / 20;
    if (caller == nullptr || slight) continue;
    page.Line(fmt::format("  {} of them from {} {}", Number(site.totals.count), FrameName(*caller),
                          FramePlace(*caller)));
  }
}

void PrintHolders(Page& page, std::string_view title, const std::vector<Holder>& holders) {
  for (size_t i = 0; i < holders.size() && (i < 1 || page.options().all); ++i) {
    page.Line(fmt::format("  {:<{}} {}, {}", i == 0 ? title : "", title.size(), Amounts({holders[i].amount}),
                          OneLine(holders[i].origin)));
  }
}

void PrintRelated(Page& page, std::string_view title, const Origin& origin) {
  if (!page.options().all)
    return page.Line(fmt::format("  {} {}{}", title, origin.api.empty() ? "" : "by ", OneLine(origin)));
  page.Line(fmt::format("  {}:", title));
  page.Stack(origin, kCallers);
}

void PrintMisuse(Page& page, const Error& error) {
  if (error.type == "invalid_release") {
    if (!error.related)
      return page.Line("  No such handle is alive: it was never made, or was released long before.");
    return PrintRelated(page, fmt::format("The address is {} bytes into memory made", Number(error.bytes)),
                        *error.related);
  }
  if (error.related)
    PrintRelated(page, fmt::format("The {} was made", error.related_kind->singular), *error.related);
  if (error.first_release) PrintRelated(page, "It was first released", *error.first_release);
  if (error.type == "mismatched_release" && error.related) {
    page.Line(fmt::format("  Release it with {}.", ReleaseCall(*error.related_kind, *error.related)));
  }
}

}  // namespace

bool IsSteady(const Process& process, const Finding& finding) {
  return process.state != State::kExited && finding.growth.verdict == Trend::kNotGrowing &&
         process.sites[finding.sites.front()].status == Status::kUnreleased;
}

void PrintFinding(Page& page, const Process& process, const Finding& finding, const Error* failure) {
  const Site& site = process.sites[finding.sites.front()];
  const Totals& totals = finding.totals;
  std::set<int> devices;
  for (const size_t number : finding.sites) devices.insert(process.sites[number].device);
  std::string headline = Headline(site, finding);
  if (*devices.rbegin() > 0) headline += fmt::format(", device {}", fmt::join(devices, " and "));
  if (finding.sites.size() > devices.size())
    headline += fmt::format(", through {} stacks", Number(finding.sites.size()));
  if (finding.growth.growing()) headline += "  " + Sparkline(CurveOf(finding), kSparklineWidth);
  page.Gap();
  const bool mild = site.status == Status::kReclaimed && !finding.growth.growing();
  page.Labelled(Label(process, site), mild ? Page::kWarning : Page::kAlarm, "  " + headline);

  for (const size_t number : finding.sites) {
    const Site& each = process.sites[number];
    if (page.options().all && finding.sites.size() > 1)
      page.Line("  " + Headline(*each.kind, each.totals) + ":");
    if (page.options().all || &each == &site) page.Stack(each.origin, kCallers);
    PrintHandles(page, each);
  }
  if (!page.options().all) PrintOtherCallers(page, process, finding);
  if (!totals.owned.empty())
    page.Line(fmt::format("  {} {}.", totals.count == 1 ? "It owns" : "They own", Amounts(totals.owned)));
  if (!totals.contents.empty()) page.Line(fmt::format("  Inside: {}.", Amounts(totals.contents)));
  if (totals.unrecorded != 0)
    page.Line(fmt::format("  {} more were made here after the ledger was full.", Number(totals.unrecorded)));
  if (finding.threads_ended) {
    page.Line(finding.threads == 1
                  ? fmt::format("  The thread that made {} has ended.", totals.count == 1 ? "it" : "them")
                  : fmt::format("  The {} threads that made them have all ended.", Number(finding.threads)));
  }
  std::string advice = "  " + Advice(process, site, finding, failure != nullptr);
  if (failure != nullptr)
    advice +=
        fmt::format(" {} here failed {}: {}.", failure->origin.api, Times(failure->count), Failure(*failure));
  page.Line(advice);
  if (finding.forecast && failure == nullptr)
    page.Line(fmt::format("  At this rate {}.", Outlook(*finding.forecast)));
  if (failure != nullptr && !failure->by_bytes.empty() &&
      BlameKey(failure->by_bytes.front().origin) != BlameKey(site.origin)) {
    PrintHolders(page, "Most bytes then:", failure->by_bytes);
  }
}

void PrintFindingBriefly(Page& page, const Process& process, const Finding& finding) {
  const Site& site = process.sites[finding.sites.front()];
  page.Labelled(Label(process, site), Page::kWarning,
                fmt::format("  {}: {}", Headline(site, finding), OneLine(site.origin)));
}

void PrintSite(Page& page, const Site& site) {
  const bool held = site.status == Status::kHeld;
  page.Gap();
  page.Labelled(
      held ? "HELD" : "SUPPRESSED", Page::kFaint,
      fmt::format("  {} ({})", Headline(*site.kind, site.totals), held ? site.held_by : site.suppressed_by));
  page.Stack(site.origin, kCallers);
  PrintHandles(page, site);
}

void PrintError(Page& page, const Error& error) {
  const std::string subject =
      error.IsMisuse() ? fmt::format("{:#x}", error.value)
                       : error.kind->singular + (error.bytes != 0 ? " of " + Size(error.bytes) : "");
  page.Gap();
  page.Labelled(ErrorLabel(error), error.IsMisuse() ? Page::kAlarm : Page::kWarning,
                fmt::format("  {}, {}{}: {}", Times(error.count), error.count == 1 ? "" : "first ", subject,
                            Failure(error)));
  page.Stack(error.origin, error.related ? 1 : 2);
  if (error.IsMisuse()) return PrintMisuse(page, error);
  if (error.related)
    return PrintRelated(page, fmt::format("It overlaps the {} made", error.related_kind->singular),
                        *error.related);
  PrintHolders(page, "Most bytes then:  ", error.by_bytes);
  PrintHolders(page, "Most handles then:", error.by_count);
}

void PrintErrorBriefly(Page& page, const Error& error) {
  page.Labelled(ErrorLabel(error), Page::kWarning,
                fmt::format("  {}, {}: {}", Times(error.count), Failure(error), OneLine(error.origin)));
}

void PrintContext(Page& page, const Context& context) {
  const format::Context& record = context.record;
  std::string text =
      fmt::format("{} on device {}", record.primary != 0 ? "Primary context" : "Context", record.device);
  if (record.device_cost != 0) text += ", about " + Size(record.device_cost);
  if (page.options().all) {
    if (record.host_cost != 0) text += fmt::format(" ({} on the host)", Size(record.host_cost));
    text += context.contents.empty() ? ", empty" : ", with " + Amounts(context.contents, kKindCount);
  }
  const bool with_stack = context.opener && (page.options().all || context.stray);
  if (context.opener && !with_stack) text += ", opened by " + OneLine(*context.opener);
  if (with_stack) page.Gap();
  page.Labelled(context.stray ? "STRAY CONTEXT  " : "", Page::kWarning, text);
  if (with_stack) page.Stack(*context.opener, kCallers);
  if (context.stray)
    page.Line(
        "  Nothing was ever allocated in it, while another device was in use. Select the device before this "
        "call.");
  if (with_stack) page.Gap();
}

}  // namespace cudaledger
