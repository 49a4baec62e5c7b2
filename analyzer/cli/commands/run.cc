// cudaledger run.
#include <fmt/core.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <random>

#include "analyzer/cli/child.h"
#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/embed_symbols.h"
#include "analyzer/cli/program_checks.h"
#include "analyzer/cli/progress.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/discovery/listing.h"
#include "analyzer/ledger/header.h"
#include "analyzer/ledger/move.h"
#include "analyzer/ledger/reader.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

// The folder asked for, then those that the preload falls back to.
std::vector<std::string> FoldersToSearch(const Settings& settings) {
  std::vector<std::string> folders = PrivateFolders();
  if (OutputFolder(settings) != folders.front()) folders.insert(folders.begin(), OutputFolder(settings));
  return folders;
}

// Under sudo, what this command makes belongs to the user who typed it.
void GiveToCallingUser(const std::string& path, int open_flags = 0) {
  CallingUser().Give(File(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC | open_flags)).fd());
}

// So that `report` on the folder works after a run without CUDA too. If it fails, the preload will warn.
void MakeFolder(const std::filesystem::path& folder) {
  if (std::error_code error; std::filesystem::exists(folder, error) || !folder.has_relative_path()) return;
  MakeFolder(folder.parent_path());
  if (mkdir(folder.c_str(), 0777) == 0) GiveToCallingUser(folder, O_DIRECTORY);
}

std::set<std::string> UnreadableIn(const std::string& folder) {
  std::set<std::string> problems;
  const Listing listing = ListFolder(folder).value_or(Listing());
  for (const absl::Status& problem : listing.unreadable) problems.emplace(problem.message());
  return problems;
}

std::vector<Listed> LedgersOfRun(const Settings& settings, const std::string& run_id, uint64_t start_us) {
  std::vector<Listed> own;
  // An ID that the user chose may have been used before.
  const bool chosen = run_id == settings.Text(Setting::kRunId);
  for (const std::string& folder : FoldersToSearch(settings)) {
    const Listing listing = ListFolder(folder).value_or(Listing());
    for (const Listed& listed : listing.ledgers) {
      const format::Identity& identity = listed.identity;
      if (identity.run_id != format::MixText(0, run_id) || (chosen && identity.start_unix_us < start_us))
        continue;
      own.push_back(listed);
    }
  }
  KeepLatestCopies(own);
  return own;
}

// Where the folder asked for cannot hold a live ledger, the preload moves it there at exit. A process that
// was killed could not, and a cluster may clear its local disks when the job ends.
void MoveToOutputFolder(const Settings& settings, std::vector<Listed>& ledgers) {
  if (settings.Text(Setting::kOutput).empty()) return;
  const std::string folder = OutputFolder(settings);
  for (Listed& listed : ledgers) {
    if (std::error_code error;
        std::filesystem::equivalent(std::filesystem::path(listed.path).parent_path(), folder, error))
      continue;
    // If this fails, the ledger stays at the path that the preload's warning has named.
    const absl::StatusOr<std::string> moved = MoveLedger(listed.path, folder);
    if (!moved.ok()) continue;
    listed.path = *moved;
    GiveToCallingUser(*moved);
  }
}

Process EndingOf(const std::vector<std::string>& command, const ChildResult& child, uint64_t duration_us) {
  const bool killed = WIFSIGNALED(child.wait_status);
  Process process;
  process.command = command;
  process.pid = static_cast<uint32_t>(child.pid);
  process.state = killed ? State::kDied : State::kExited;
  process.code = killed ? WTERMSIG(child.wait_status) : WEXITSTATUS(child.wait_status);
  process.duration_us = duration_us;
  return process;
}

// A program that brings its own __asan_default_options hides the preload's.
void AllowAddressSanitizer(const std::string& program, Variables& variables) {
  const std::unique_ptr<ElfFile> file = ElfFile::Open(program);
  const auto is_runtime = [](const std::string& name) {
    return name.starts_with("libasan") || name.starts_with("libclang_rt.asan");
  };
  if (file == nullptr || std::ranges::none_of(file->NeededLibraries(), is_runtime)) return;
  const char* earlier = std::getenv("ASAN_OPTIONS");
  variables.emplace_back("ASAN_OPTIONS",
                         fmt::format("verify_asan_link_order=0:{}", earlier == nullptr ? "" : earlier));
}

}  // namespace

int RunCommand(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const std::vector<std::string>& command = invocation.operands;
  if (command.empty())
    return Refuse(absl::InvalidArgumentError("run needs a command: cudaledger run -- ./your_program"));
  if (const std::vector<std::string> advice = BetterCommand(command, settings); !advice.empty()) {
    Complain(advice.front());
    for (size_t i = 1; i < advice.size(); ++i) std::cerr << Printable(advice[i]) << '\n';
    return kUsageError;
  }
  // Whatever can be refused is refused now, and not after a long run.
  if (const absl::Status usable = CheckDestination(invocation, STDERR_FILENO); !usable.ok())
    return Refuse(usable);
  // The report may be meant for the same folder.
  if (!settings.Text(Setting::kOutput).empty()) MakeFolder(OutputFolder(settings));
  const bool to_file = !invocation.output_file.empty() && invocation.output_file != "-";
  if (const absl::Status writable = to_file ? CheckWritable(invocation.output_file) : absl::OkStatus();
      !writable.ok())
    return Refuse(absl::InvalidArgumentError(
        fmt::format("cannot write the report to {}", std::string(writable.message()))));
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation);
  if (!options.ok()) return Refuse(options.status());
  absl::StatusOr<Variables> variables = PreloadVariables(settings);
  if (!variables.ok()) return Refuse(variables.status());
  SymbolEmbedder keeper(options->paths, settings);
  if (const std::optional<std::string> program = FindProgram(command.front())) {
    keeper.HoldProgram(*program);
    const std::string why = WhyNotPreloaded(*program);
    if (!why.empty()) Complain(fmt::format("warning: the preload cannot enter {}: {}", *program, why));
    AllowAddressSanitizer(*program, *variables);
  }

  // An ID from the environment may be an enclosing run's, which others share.
  const uint64_t start_us = UnixMicroseconds();
  const std::string run_id = settings.given().contains(Setting::kRunId)
                                 ? settings.Text(Setting::kRunId)
                                 : fmt::format("{:x}-{:x}", start_us, std::random_device()());
  variables->emplace_back(Info(Setting::kRunId).variable, run_id);
  variables->emplace_back(Info(Setting::kQuiet).variable, "1");
  const std::set<std::string> unreadable_before = UnreadableIn(OutputFolder(settings));

  std::map<ProcessKey, std::string> seen;
  const auto list_ledgers = [&] {
    std::vector<std::string> paths;
    for (const Listed& listed : LedgersOfRun(settings, run_id, start_us))
      paths.push_back(seen[ProcessKey(listed)] = listed.path);
    return paths;
  };
  std::vector<Listed> ledgers;
  uint64_t duration_us = 0;
  // A scheduler signals every process of a job, so this must be done while signals are still held back.
  const auto secure_ledgers = [&](const ChildResult& child) {
    keeper.Stop();
    duration_us = UnixMicroseconds() - start_us;
    // A copy that is too large must fail, and not end this process.
    signal(SIGXFSZ, SIG_IGN);
    ledgers = LedgersOfRun(settings, run_id, start_us);
    const auto last_of_child = std::find_if(ledgers.rbegin(), ledgers.rend(), [&](const Listed& listed) {
      return listed.identity.pid == static_cast<uint32_t>(child.pid);
    });
    if (last_of_child != ledgers.rend()) StampEnding(last_of_child->path, child.wait_status);
    MoveToOutputFolder(settings, ledgers);
  };
  const ChildResult child = RunChild(
      command, *variables, [&] { keeper.Start(list_ledgers); }, secure_ledgers);
  if (child.start_error != 0) {
    Complain(fmt::format("cannot run {}: {}{}", command.front(), std::strerror(child.start_error),
                         HintForMissing(command.front())));
    return child.start_error == ENOENT ? 127 : 126;
  }
  const Process ending = EndingOf(command, child, duration_us);
  // Nobody reading the report must not change the status.
  signal(SIGPIPE, SIG_IGN);

  Analysis analysis(*std::move(options));
  Report& report = analysis.report();
  report.folder = OutputFolder(settings);
  keeper.Lend(analysis.symbolizer());
  absl::Status kept;
  const Progress progress(STDERR_FILENO);
  for (const Listed& listed : ledgers) {
    Progress::SayLedger(static_cast<size_t>(&listed - ledgers.data()), ledgers.size());
    const absl::StatusOr<Ledger> ledger = ReadLedger(listed.path);
    if (AddLedger(analysis, ledger).ok()) kept.Update(EmbedSymbols(*ledger, analysis.symbolizer(), settings));
  }
  if (!kept.ok()) {
    Complain(fmt::format("warning: symbols were not saved ({}); keep the binaries to read the ledger later",
                         std::string(kept.message())));
  }
  std::ranges::set_difference(UnreadableIn(report.folder), unreadable_before,
                              std::back_inserter(report.unreadable));

  for (const Listed& listed : ledgers) seen.erase(ProcessKey(listed));
  for (const auto& [key, path] : seen) {
    if (std::error_code error; !std::filesystem::exists(path, error))
      report.unreadable.push_back(
          fmt::format("{}: the ledger of pid {} was deleted during the run", path, key.pid));
  }
  // A shell or a launcher has no ledger either, and its ending matters only if it was violent.
  if (std::ranges::count(report.processes, ending.pid, &Process::pid) == 0 &&
      (report.processes.empty() || !report.unreadable.empty() || ending.state == State::kDied)) {
    report.command = ending;
  }

  const bool quiet = settings.given().contains(Setting::kQuiet) && invocation.output_file.empty();
  if (quiet) ComplainOfWarnings(report);
  const absl::Status delivered = quiet ? absl::OkStatus() : Deliver(report, invocation, STDERR_FILENO);
  if (!delivered.ok())
    Complain(fmt::format("{}; the ledgers are in {}", std::string(delivered.message()), report.folder));
  if (ending.code != 0) return ending.state == State::kDied ? 128 + ending.code : ending.code;
  const int exit_code = ExitCodeOf(report, settings);
  // A job that expects the file must not pass without it.
  return exit_code == 0 && to_file && !delivered.ok() ? kUsageError : exit_code;
}

}  // namespace cudaledger::analyzer
