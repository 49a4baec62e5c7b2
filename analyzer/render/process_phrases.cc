// Words how a process ended, and the summary line.
#include "analyzer/render/process_phrases.h"

#include <fmt/format.h>

#include <csignal>

#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxArguments = 60;
constexpr size_t kMaxProgram = 200;

std::string SignalName(int signal) {
  static const std::map<int, const char*> kNames = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"},
      {SIGTERM, "SIGTERM"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}};
  return kNames.contains(signal) ? kNames.at(signal) : fmt::format("signal {}", signal);
}

}  // namespace

std::string WhoIs(const Process& process) {
  const RankInfo& rank_info = process.rank_info;
  if (!rank_info.rank) return fmt::format("pid {}", process.pid);
  return fmt::format("rank {}{}, pid {} on {}", *rank_info.rank,
                     rank_info.world_size ? fmt::format(" of {}", *rank_info.world_size) : "", process.pid,
                     process.host);
}

std::string DescribeEnding(const Process& process) {
  const std::string time = Duration(process.duration_us);
  if (process.ending == format::ExitKind::kStoppedRecording) return "was recorded for " + time;
  if (process.attached && process.state == State::kRunning)
    return "is running, and has been recorded for " + time;
  if (process.attached && process.state == State::kExited)
    return fmt::format("exited with status {}, {} after attaching", process.code, time);
  switch (process.state) {
    case State::kRunning:
      return "is running, " + time + " in";
    case State::kExited:
      return process.code == 0 ? "exited after " + time
                               : fmt::format("exited with status {} after {}", process.code, time);
    case State::kDied:
      if (process.code != 0) return fmt::format("was killed by {} after {}", SignalName(process.code), time);
      return "was killed or crashed after " + time + " or more";
    default:
      if (process.ending == format::ExitKind::kExec)
        return "replaced itself with another program after " + time;
      return "ran for " + time + " or more; this copy of its ledger shows no end";
  }
}

std::string DescribeOutcome(const Process& process) {
  const auto failure = std::ranges::find_if(
      process.errors, [](const Error& error) { return LeadsReport(error) || error.caused_by.has_value(); });
  if (failure == process.errors.end()) return DescribeEnding(process);
  return fmt::format("ran out of {}memory, and {}", failure->kind->Is(kOnHost) ? "" : "GPU ",
                     DescribeEnding(process));
}

std::string CommandOf(const Process& process, const RenderOptions& options) {
  if (process.command.empty()) return "";
  // The arguments have room of their own, since they tell runs apart wherever the program is installed.
  std::string arguments;
  for (const std::string& word : std::span(process.command).subspan(1)) {
    const bool fits = options.all || arguments.size() + word.size() < kMaxArguments;
    arguments += fits ? " " + word : " ...";
    if (!fits) break;
  }
  const std::string& program = process.command.front();
  if (options.all || program.size() <= kMaxProgram) return program + arguments;
  return "..." + program.substr(program.size() - kMaxProgram) + arguments;
}

std::string Describe(const TrackingGap& gap, const std::string& who) {
  const std::string details = gap.details.empty() ? "" : fmt::format(" ({})", fmt::join(gap.details, ", "));
  return fmt::format("{}{}{}{}", who, who.empty() ? "" : ": ", gap.cause, details);
}

std::string VerdictWords(const MergedReport& merged) {
  // In the order of Verdict::Outcome.
  static constexpr const char* kOutcomes[] = {
      "",        "no verdict", "", "nothing matches the filters", "nothing new or larger", "no findings",
      "no leaks"};
  const Report& report = merged.report;
  const Verdict& verdict = merged.verdict;
  std::vector<std::string> parts;
  const auto count = [&](uint64_t number, std::string_view noun, std::string_view rest = "") {
    if (number != 0) parts.push_back((noun.empty() ? Number(number) : Count(number, noun)).append(rest));
  };
  count(verdict.findings, report.has_baseline ? "new or larger finding" : "finding");
  count(verdict.lost, "", " lost");
  count(verdict.growing, "", " growing");
  if (*kOutcomes[verdict.outcome] != '\0') parts.emplace_back(kOutcomes[verdict.outcome]);
  const auto reached = [](const Process& process) { return process.since_us.has_value(); };
  if (!report.since.empty() && IsConclusive(report) && !parts.empty() &&
      std::ranges::all_of(report.processes, reached))
    parts.front() += " since \"" + report.since + "\"";
  if (!IsConclusive(report))
    parts.emplace_back(SawNoCuda(report) ? "nothing was tracked" : "tracking was incomplete");
  if (verdict.process_grows && verdict.growing == 0)
    parts.emplace_back(verdict.findings == 0 ? "but the process grows" : "and the process grows");
  if (verdict.memory_rose && !verdict.process_grows && verdict.findings == 0)
    parts.emplace_back("but memory rose");
  count(verdict.stray_contexts, "stray context");
  count(verdict.misuse, "misused release");
  count(verdict.failed_creates, "failed create");
  count(verdict.suppressed, "site", " suppressed");
  count(verdict.hidden_by_broad_rules, "", " by a rule that matches every call");
  count(verdict.known, "site", " known from the baseline");
  count(verdict.uncertain, "", " of which may be new");
  count(verdict.missing_ranks, "rank", " missing");
  if (!verdict.unseen_caches.empty())
    parts.push_back(fmt::format("no verdict on what is inside {}", fmt::join(verdict.unseen_caches, " or ")));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace cudaledger::analyzer
