// A headline says what is there, and the remarks what to do.
#include "analyzer/render/finding_phrases.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "analyzer/render/growth_phrases.h"
#include "analyzer/render/holder_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/pool_phrases.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxQuoted = 3;
constexpr size_t kMaxReferenceLines = 4;

uint64_t HighestOf(const std::vector<float>& values) {
  return static_cast<uint64_t>(std::accumulate(
      values.begin(), values.end(), 0.0F,
      [](float most, float each) { return each > most && each < 1e18F ? std::ceil(each) : most; }));
}

// A clean-up seldom frees all of a heap, or all of a line's tensors.
bool IsGone(const Site& site, const Finding& finding) {
  if (!site.kind->Is(kSampled) && site.kind->pool == nullptr) return site.status == Status::kReleased;
  return finding.totals.bytes <= HighestOf(finding.bytes) / 2;
}

bool IsAllLost(const Totals& totals) { return totals.lost != 0 && totals.lost >= totals.count; }

// "Destroy" for cusparseDestroySpMat, "Free" for cudaFree.
std::string_view VerbOf(std::string_view release_call) {
  for (const std::string_view verb : {"Destroy", "Free", "Unload", "Unregister"}) {
    if (release_call.find(verb) != std::string_view::npos && release_call.find(' ') == std::string_view::npos)
      return verb;
  }
  return "Release";
}

std::string WhyItFailed(const Error& error) {
  const Frame* frame = error.stack.Blamed();
  const std::string place = frame == nullptr ? "" : " at " + ShortPlace(*frame);
  if (error.bytes != 0)
    return fmt::format("This is why the allocation of {}{} failed.", Size(error.bytes), place);
  return fmt::format("This is why {}{} failed: {}.", error.stack.api, place, Failure(error));
}

// For VMM memory, all the calls that undo the line, in the order in which they must be made.
std::string ReleaseCalls(const Process& process, const Site& site, const Finding& finding) {
  if (finding.explained.empty() || !site.stack.release.empty()) return ReleaseCall(*site.kind, site.stack);
  std::vector<std::string_view> calls;
  for (const Kind kind : {Kind::kVmmMapping, Kind::kVmmHandle, Kind::kVmmRange}) {
    const auto is_it = [&](size_t number) { return process.sites[number].kind == &Info(kind); };
    if (site.kind->Is(kind) || std::ranges::any_of(finding.explained, is_it))
      calls.emplace_back(Info(kind).driver_release);
  }
  return fmt::format("{} and {}", fmt::join(calls.begin(), calls.end() - 1, ", "), calls.back());
}

void AddUnseenRelease(const UnseenRelease& unseen, std::vector<std::string>& remarks) {
  const bool in_callback = unseen.reason == UnseenRelease::kCallback;
  remarks.push_back(
      fmt::format("The program calls {}, but that call never reached the driver.", OneLine(unseen.stack)));
  remarks.push_back(
      fmt::format("If it is meant for this and runs {}, the static runtime refuses it unseen: release {}.",
                  in_callback ? "in a stream callback" : "in the destructor of a global",
                  in_callback ? "outside the callback" : "before main returns"));
  remarks.push_back(fmt::format("Otherwise a call of {} is missing.", unseen.stack.api));
}

void AddReferences(const std::vector<ReferenceCall>& calls, bool all, std::vector<std::string>& remarks) {
  for (const bool release : {false, true}) {
    size_t lines = 0;
    uint64_t rest = 0;
    const char* verb = release ? "Released" : "Retained";
    for (const ReferenceCall& call : calls) {
      if (call.release != release) continue;
      if (++lines > kMaxReferenceLines && !all) {
        rest += call.count;
      } else {
        remarks.push_back(
            fmt::format("{} {} by {}.", verb, Times(call.count),
                        call.by_runtime ? "the CUDA runtime, for itself" : OneLine(call.stack)));
      }
    }
    if (rest != 0) remarks.push_back(fmt::format("{} {} elsewhere; --all shows where.", verb, Times(rest)));
  }
  const auto own = [&](bool release) {
    return std::ranges::count_if(
        calls, [=](const ReferenceCall& call) { return call.release == release && !call.by_runtime; });
  };
  if (own(false) > 1 && own(true) > 0)
    remarks.emplace_back(
        "CUDA does not say which retain a release undoes, so the blamed line is the best match.");
}

std::string SideEffects(const KindInfo& kind, const Cost& rate) {
  std::vector<std::string> parts;
  if (rate.device > 0) parts.push_back(Rate(0, rate.device) + " on the device");
  if (rate.host > 0) parts.push_back(Rate(0, rate.host) + " on the host");
  if (rate.descriptors > 0) parts.push_back(Rate(rate.descriptors, 0) + " in descriptors");
  return fmt::format("Its {}cost, judged by what rises in step with it: {}.",
                     kind.Is(kOnDevice | kOnHost | kLibraryHandle) ? "further " : "", fmt::join(parts, ", "));
}

std::string Advice(const Process& process, const Site& site, const Finding& finding, const Holder* holder,
                   bool ran_out) {
  if (finding.growth.rose() && site.status != Status::kUnreleased && site.status != Status::kReclaimed)
    return "A cache that has filled and a leak that is idle both look like this.";
  if (site.held_by.type == OwningLibrary::kPythonArenas) {
    return "These are arenas for Python's small objects, and this line may only be the one that needed room. "
           "PYTHONMALLOC=malloc names the right one.";
  }
  if (site.kind->Is(kSampled) && !IsGone(site, finding)) {
    return fmt::format("Estimated from {}. It is allocated in {}; free it, or bound what keeps it.",
                       Count(finding.totals.samples, "sample"), site.held_by.name);
  }
  if (site.held_by.type == OwningLibrary::kProgram) {
    return fmt::format("Marked as kept on purpose{}, but it keeps growing.",
                       site.kept_because.empty() ? "" : " (" + site.kept_because + ")");
  }
  if (site.kind->pool != nullptr) return AdviceOnBlocks(process, site, finding, holder);
  if (holder != nullptr && holder->type <= format::Holding::kPythonGarbage && !site.held_by.empty()) {
    const std::string advice = AdviceOnHolder(*holder);
    return !advice.empty() ? advice
                           : fmt::format("{} releases each when its object goes; remove that from there.",
                                         site.held_by.name);
  }
  if (!site.held_by.empty() && !site.kind->Is(kSampled)) {
    const bool unseen = std::ranges::any_of(process.pools, [&](const Pool& pool) {
      return pool.held_by == site.held_by.name && !pool.why_no_verdict.empty();
    });
    const std::string_view off = unseen ? site.held_by.turned_off_by : "";
    return fmt::format("Kept by {}{}.{}", site.held_by.name,
                       holder != nullptr ? "" : ": the stack shows who made it grow, not who holds on to it",
                       off.empty() ? "" : fmt::format(" Try `{}`.", off));
  }
  if (site.kind->Is(kSampled) && finding.totals.bytes != 0)
    return "It grew, though most of it has been freed since.";
  if (IsGone(site, finding)) {
    return MayHaveCleanedUp(process) ? "Nothing was left at exit, but it grew until the final clean-up."
                                     : "Nothing is alive just now, but more and more is alive at once.";
  }
  if (finding.growth.growing() && finding.growth.count_per_second <= 0)
    return site.kind->Is(kLibraryHandle) || finding.growth.owned_host_per_second > 0
               ? "What it owns keeps growing."
               : "Their number is steady; their size grows.";
  if (site.IsInsideUnknownLibrary()) {
    return fmt::format(
        "Made inside {}. {} what this call into it returned.", site.stack.unknown_library->module->title(),
        IsSteady(process, finding) && !ran_out ? "Not growing; if it is not in use, destroy" : "Destroy");
  }
  const std::string calls = ReleaseCalls(process, site, finding);
  if (IsSteady(process, finding) && !ran_out)
    return fmt::format("Not growing. If it is not in use, release it with {}.", calls);
  return fmt::format("{} {} with {}{}", VerbOf(calls), finding.totals.count == 1 ? "it" : "each", calls,
                     site.status == Status::kReclaimed ? "; only the end of the context did." : ".");
}

BaselineStatus BaselineStatusOfSum(const Process& process, const Finding& finding) {
  BaselineStatus sum;
  for (const size_t number : finding.sites) {
    const BaselineStatus& each = process.sites[number].baseline;
    sum = {std::max(sum.type, each.type), sum.count + each.count, sum.bytes + each.bytes};
  }
  return sum;
}

}  // namespace

std::string Label(const Process& process, const Site& site, const Totals& totals) {
  if (site.baseline.known()) return "KNOWN";
  if (site.status == Status::kSuppressed) return "SUPPRESSED";
  if (site.growth.rose() && !site.serves_pool &&
      (site.status == Status::kHeld || site.status == Status::kReleased))
    return "ROSE";
  if (!site.IsFinding()) return "KEPT";
  if (totals.lost != 0) return "LOST";
  if (site.growth.growing()) return "GROWING";
  if (site.status == Status::kReclaimed) return "RECLAIMED";
  return process.state == State::kExited ? "UNRELEASED" : "STILL ALIVE";
}

std::string Headline(const KindInfo& kind, const Totals& totals) {
  std::string text = Count(totals.count, kind.singular, kind.plural);
  if (kind.Is(kSampled)) return fmt::format("about {} in {}", Size(totals.bytes), text);
  if (totals.bytes != 0) text += ", " + Size(totals.bytes);
  if (totals.reserved_bytes != 0) text += ", reserving " + Size(totals.reserved_bytes);
  if (totals.owned_bytes != 0) text += ", owning " + Size(totals.owned_bytes);
  // A context's is part of its measured cost.
  if (totals.owned_host_bytes != 0 && totals.host_cost == 0)
    text += fmt::format("{} about {} of host heap", totals.owned_bytes != 0 ? " and" : ", owning",
                        Size(totals.owned_host_bytes));
  if (totals.device_cost != 0) text += ", about " + Size(totals.device_cost) + " on the device";
  if (totals.host_cost >= 1 << 20)
    text += (totals.device_cost != 0 ? " and " : ", about ") + Size(totals.host_cost) + " on the host";
  return text;
}

std::optional<Totals> PeakIfGone(const Site& site, const Finding& finding) {
  if (!IsGone(site, finding) || finding.counts.empty()) return std::nullopt;
  Totals most;
  most.count = HighestOf(finding.counts);
  (site.kind->Is(kLibraryHandle) ? most.owned_bytes : most.bytes) = HighestOf(finding.bytes);
  return most;
}

std::string Headline(const Site& site, const Finding& finding) {
  std::string text = Headline(*site.kind, finding.totals);
  if (const std::optional<Totals> most = PeakIfGone(site, finding)) {
    text = fmt::format("about {} at the peak", site.kind->Is(kSampled) ? Size(most->bytes) + " of host heap"
                                                                       : Headline(*site.kind, *most));
  }
  if (IsAllLost(finding.totals)) text += ", which nothing points to any more";
  return finding.growth.growing() ? text + ", " + Rate(finding.growth) : text;
}

std::string WhyNoFinding(const Site& site) {
  if (site.baseline.known()) return "in the baseline";
  if (site.status == Status::kSuppressed) return site.suppressed_by;
  if (site.held_by.empty()) return "released since";
  return fmt::format("kept on purpose by {}{}{}", site.held_by.name, site.kept_because.empty() ? "" : ": ",
                     site.kept_because);
}

std::vector<std::string> Annotated(const Process& process, const std::vector<size_t>& sites) {
  std::set<std::string_view> names;
  std::map<size_t, uint64_t> made_after;
  uint64_t named = 0;
  for (const size_t number : sites) {
    const Site& site = process.sites[number];
    names.insert(site.names.begin(), site.names.end());
    named += site.named;
    for (const auto& [checkpoint, count] : site.made_after) made_after[checkpoint] += count;
  }
  // That goes without saying in a report on what was made since that checkpoint.
  if (made_after.size() == 1 && process.checkpoints[made_after.begin()->first].time_us == process.since_us)
    made_after.clear();
  std::vector<std::string> sentences, parts;
  for (const std::string_view name : names) {
    if (parts.size() < kMaxQuoted) parts.push_back(fmt::format("\"{}\"", name));
  }
  if (!parts.empty()) {
    sentences.push_back(
        fmt::format("Named {}{}.", fmt::join(parts, ", "),
                    names.size() > parts.size() ? fmt::format(", among {}", Number(named)) : ""));
  }
  if (made_after.empty()) return sentences;
  uint64_t made = 0;
  for (const auto& [checkpoint, count] : made_after) made += count;
  const std::string& first = process.checkpoints[made_after.begin()->first].name;
  const std::string& last = process.checkpoints[made_after.rbegin()->first].name;
  sentences.push_back(made_after.size() == 1
                          ? fmt::format("{} made after checkpoint \"{}\".", Number(made), first)
                          : fmt::format("{} made after {} checkpoints, from \"{}\" to \"{}\".", Number(made),
                                        Number(made_after.size()), first, last));
  return sentences;
}

std::string Compared(const BaselineStatus& baseline) {
  if (baseline.type != BaselineStatus::kLarger)
    return baseline.type == BaselineStatus::kNew ? "New since the baseline." : "";
  if (baseline.count == 0 && baseline.bytes != 0)
    return fmt::format("Worse than in the baseline, which has about {}.", Size(baseline.bytes));
  return fmt::format("Worse than in the baseline, which has {}{}.", Number(baseline.count),
                     baseline.bytes != 0 ? " (" + Size(baseline.bytes) + ")" : "");
}

std::vector<std::string> Remarks(const Process& process, const Finding& finding, const Error* failure,
                                 bool all) {
  const Site& site = process.MainSite(finding);
  const Totals& totals = finding.totals;
  const bool one = totals.count == 1;
  std::vector<std::string> remarks = Annotated(process, finding.sites);
  const auto add = [&](std::string remark) { remarks.push_back(std::move(remark)); };
  if (site.baseline.type != BaselineStatus::kNoBaseline) add(Compared(BaselineStatusOfSum(process, finding)));
  // What was left at exit is a leak, whenever it was made.
  const bool rise_matters = process.state != State::kExited || site.status > Status::kReclaimed;
  if (finding.growth.rose() && (all || rise_matters))
    add(DescribeEvidence(process, *site.kind, finding.growth));
  std::ranges::move(OriginOfBlocks(site), std::back_inserter(remarks));
  const std::vector<Holder> holders = HoldersToShow(process, finding);
  if (totals.lost != 0 && !IsAllLost(totals))
    add(fmt::format("Nothing points to {} of them any more.", Number(totals.lost)));
  if (!totals.owned.empty()) add(fmt::format("{} {}.", one ? "It owns" : "They own", Amounts(totals.owned)));
  if (!totals.contents.empty()) add(fmt::format("Inside: {}.", Amounts(totals.contents)));
  if (totals.unused_contexts != 0 && totals.unused_contexts >= totals.count)
    add(fmt::format("Nothing was ever made in {}.", one ? "it" : "them"));
  if (site.launch) add(fmt::format("Allocated when its graph is launched, by {}.", OneLine(*site.launch)));
  std::vector<Amount> explained;
  for (const size_t number : finding.explained) {
    const Site& each = process.sites[number];
    AddAmount(explained,
              {each.kind, each.status == Status::kReleased ? each.growth.count_reached : each.totals.count,
               site.IsInsideUnknownLibrary() ? each.totals.bytes + each.totals.owned_bytes : 0});
  }
  if (!explained.empty())
    add(fmt::format("The same {} {}.", site.IsInsideUnknownLibrary() ? "call also left" : "memory also has",
                    Amounts(explained)));
  AddReferences(site.references, all, remarks);
  if (const Cost& side = finding.growth.side_effects; side.device + side.host + side.descriptors > 0)
    add(SideEffects(*site.kind, side));
  if (totals.lent_bytes != 0)
    add(fmt::format("{} of this is handed out as pool blocks.", Size(totals.lent_bytes)));
  if (site.kind->Is(Kind::kPoolBlock)) add("Totals count these bytes in the pool's own buffers.");
  if (totals.unrecorded != 0)
    add(fmt::format("{} more were made here while the ledger had no room.", Number(totals.unrecorded)));
  if (IsOnLibraryThread(site.stack)) {
    add(fmt::format("Made on one of {}'s own threads, so no line of yours is on the stack.",
                    site.stack.Blamed()->category_name));
  } else if (finding.threads_ended && holders.empty()) {
    add(finding.threads == 1
            ? fmt::format("The thread that made {} has ended.", one ? "it" : "them")
            : fmt::format("The {} threads that made them have all ended.", Number(finding.threads)));
  }
  if (finding.growth.untouched) add("Resident memory does not rise with it, so it may never be written to.");
  if (site.unseen_release) {
    AddUnseenRelease(*site.unseen_release, remarks);
  } else {
    add(Advice(process, site, finding, holders.empty() ? nullptr : holders.data(), failure != nullptr));
  }
  if (const Error* caused = FailureCausedBy(process, finding)) {
    add(WhyItFailed(*caused));
  } else if (failure != nullptr) {
    add(fmt::format("{} here failed {}: {}.", failure->stack.api, Times(failure->count), Failure(*failure)));
  } else if (finding.forecast) {
    const bool has_joint_forecast = JointForecast(process).has_value();
    if (all || !has_joint_forecast)
      add(fmt::format("At this rate{} {}.", has_joint_forecast ? " alone," : "",
                      DescribeForecast(*finding.forecast)));
  }
  if (all && finding.growth.growing()) add(DescribeEvidence(process, *site.kind, finding.growth));
  return remarks;
}

std::string ReleaseCall(const KindInfo& kind, const AttributedStack& stack) {
  if (IsMemory(kind) && !stack.release.empty()) return std::string(stack.release);
  if (kind.Is(kReleaseNamedAfterCreate))
    return absl::StrReplaceAll(stack.hooked_api, {{"Create", "Destroy"}});
  const char* call =
      stack.through_runtime && kind.runtime_release != nullptr ? kind.runtime_release : kind.driver_release;
  return call == nullptr ? "its own call" : call;
}

std::string ErrorLabel(const Error& error) {
  if (error.kind->pool != nullptr) return "OUT OF MEMORY";
  return absl::AsciiStrToUpper(absl::StrReplaceAll(error.type_name, {{"_", " "}}));
}

std::string Headline(const Error& error) {
  if (error.kind->pool != nullptr) {
    return fmt::format("{} could not get {} on device {}, {}at {}", error.kind->pool_title,
                       error.bytes != 0 ? Size(error.bytes) : "memory", error.device,
                       error.count == 1 ? "" : Times(error.count) + ", the last ", Duration(error.time_us));
  }
  const std::string subject =
      error.IsMisuse() ? fmt::format("{:#x}", error.value)
                       : error.kind->singular + (error.bytes != 0 ? " of " + Size(error.bytes) : "");
  return fmt::format("{}, {}{}: {}", Times(error.count), error.count == 1 ? "" : "first ", subject,
                     Failure(error));
}

std::string Failure(const Error& error) {
  if (error.kind->pool != nullptr) return error.code_meaning;
  return error.code_meaning.empty() ? fmt::format("error {}", error.code)
                                    : fmt::format("{} (error {})", error.code_meaning, error.code);
}

std::string Times(uint64_t count) { return count == 1 ? "once" : Number(count) + " times"; }

std::vector<std::string> StrayAdvice(const Context& context) {
  if (!context.unused)
    return {
        "Nothing was ever allocated in it, while another device was in use. Select the device before this "
        "call."};
  return {
      "Nothing was ever allocated or created in it; the program's work was done elsewhere, or before it "
      "opened.",
      "Select the right device or context before this call, or leave the call out."};
}

std::string Headline(const Context& context) {
  const format::Context& record = context.record;
  return fmt::format("{} on device {}{}", record.primary != 0 ? "Primary context" : "Context", record.device,
                     record.device_cost != 0 ? ", about " + Size(record.device_cost) : "");
}

}  // namespace cudaledger::analyzer
