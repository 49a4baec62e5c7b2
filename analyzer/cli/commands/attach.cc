// cudaledger attach.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "analyzer/attach/inject.h"
#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/preload_setup.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/discovery/search_request.h"
#include "analyzer/ledger/header.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

// If this command is killed, the process stops recording by itself this much later.
constexpr std::chrono::seconds kGraceForStop(60);

std::vector<std::string> VariablesForAttaching(const Settings& settings) {
  std::vector<std::string> variables{fmt::format("{}=1", Info(Setting::kQuiet).variable)};
  if (!settings.Text(Setting::kOutput).empty())
    variables.push_back(fmt::format("{}={}", Info(Setting::kOutput).variable, OutputFolder(settings)));
  for (const Setting setting : {Setting::kDepth, Setting::kMaxSize, Setting::kRunId, Setting::kNoPools})
    variables.push_back(fmt::format("{}={}", Info(setting).variable, settings.Text(setting)));
  return variables;
}

// Until the time is up, the process has ended, or the user has had enough.
void WaitWhileRecording(const OpenLedger& ledger, std::chrono::microseconds duration) {
  sigset_t endings, earlier;
  sigemptyset(&endings);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&endings, signal);
  sigprocmask(SIG_BLOCK, &endings, &earlier);
  const timespec tick{0, 10'000'000};
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end && IsInUse(ledger.file) &&
         sigtimedwait(&endings, nullptr, &tick) < 0) {
  }
  sigprocmask(SIG_SETMASK, &earlier, nullptr);
}

}  // namespace

int AttachCommand(const Invocation& invocation) {
  const std::chrono::microseconds duration(invocation.duration_us);
  const bool reports = duration.count() != 0;
  if (const absl::Status usable = reports ? CheckDestination(invocation, STDOUT_FILENO) : absl::OkStatus();
      !usable.ok())
    return Refuse(usable);
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation);
  if (!options.ok()) return Refuse(options.status());
  const absl::StatusOr<std::string> preload = FindPreload();
  if (!preload.ok()) return Refuse(preload.status());
  const absl::StatusOr<Attachment> attachment =
      Attach(invocation.pid, *preload, VariablesForAttaching(invocation.settings),
             reports ? duration + kGraceForStop : duration);
  if (!attachment.ok()) return Refuse(attachment.status());

  const std::string folder = OutputFolder(invocation.settings);
  if (!invocation.settings.Text(Setting::kOutput).empty() && !attachment->ledger.starts_with(folder))
    std::cerr << Printable(fmt::format("cudaledger: warning: the process cannot keep a ledger in {}", folder))
              << '\n';
  std::cerr << fmt::format("cudaledger: attached to pid {} with a pause of {:.1f} ms. Ledger: {}\n",
                           invocation.pid, static_cast<double>(attachment->pause.count()) / 1000,
                           Printable(attachment->ledger));
  if (!reports) {
    std::cerr << fmt::format(
        "cudaledger: next, run `cudaledger report --pid {0}`; for Python, also `cudaledger holders {0}`.\n",
        invocation.pid);
    return 0;
  }

  const absl::StatusOr<std::vector<OpenLedger>> ledgers = LedgersOfProcess(invocation.pid);
  if (!ledgers.ok()) return Refuse(ledgers.status());
  const OpenLedger& ledger = ledgers->front();
  WaitWhileRecording(ledger, duration);
  // The report is worth having without holders too.
  if (IsInUse(ledger.file)) RequestSearch(ledger).IgnoreError();
  if (const absl::Status stopped = RequestStop(ledger); !stopped.ok()) Refuse(stopped);
  Analysis analysis(*std::move(options));
  if (const absl::Status read = AddLedger(analysis, ledger.Read()); !read.ok()) return Refuse(read);
  if (const absl::Status delivered = Deliver(analysis.report(), invocation, STDOUT_FILENO); !delivered.ok())
    return Refuse(delivered);
  return ExitCodeOf(analysis.report(), invocation.settings);
}

}  // namespace cudaledger::analyzer
