// Turns operands into ledgers, each read once.
#include "analyzer/cli/inputs.h"

#include "analyzer/cli/progress.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/discovery/listing.h"
#include "analyzer/discovery/live_process.h"
#include "analyzer/ledger/reader.h"

namespace cudaledger::analyzer {
namespace {

struct Selection {
  std::vector<std::string> paths;
  std::set<std::string> named;  // A problem with one of these is the user's input being unreadable.
  bool failed = false;
};

void SelectFolder(const std::string& folder, Selection& selection, Report& report) {
  const absl::StatusOr<Listing> listing = ListTree(folder);
  const auto note = [&](const absl::Status& problem) {
    Complain(report.unreadable.emplace_back(problem.message()));
  };
  if (!listing.ok()) {
    selection.failed = true;
    return note(listing.status());
  }
  std::ranges::for_each(listing->unreadable, note);
  const std::vector<Listed> run = NewestRun(listing->ledgers);
  for (const Listed& listed : run) selection.paths.push_back(listed.path);
  report.older_ledgers += listing->ledgers.size() - run.size();
}

}  // namespace

Input AddOperands(Analysis& analysis, const std::vector<std::string>& operands, const Settings& settings) {
  Report& report = analysis.report();
  Selection selection;
  std::error_code error;
  if (operands.empty()) {
    report.folder = settings.Text(Setting::kOutput);
    if (report.folder.empty()) report.folder = PrivateFolders().front();
    if (std::filesystem::exists(report.folder, error) || error)
      SelectFolder(report.folder, selection, report);
  }
  for (const std::string& operand : operands) {
    if (std::filesystem::is_directory(operand, error)) {
      report.folder += (report.folder.empty() ? "" : ", ") + operand;
      SelectFolder(operand, selection, report);
    } else {
      selection.paths.push_back(operand);
      selection.named.insert(operand);
    }
  }

  std::set<std::string> seen;
  size_t whole = 0;
  bool any_problem = !report.unreadable.empty();
  for (const std::string& path : selection.paths) {
    const std::string real = std::filesystem::weakly_canonical(path, error);
    if (!error && !seen.insert(real).second) continue;
    Progress::SayLedger(static_cast<size_t>(&path - selection.paths.data()), selection.paths.size());
    const absl::Status added = AddLedger(analysis, ReadLedger(path));
    whole += added.ok() ? 1 : 0;
    if (added.ok()) continue;
    Refuse(added);
    any_problem = true;
    selection.failed |= selection.named.contains(path);
  }
  if (any_problem && report.processes.empty()) return Input::kUnreadable;
  return selection.failed || (any_problem && whole == 0) ? Input::kPartlyRead : Input::kRead;
}

Input AddProcess(Analysis& analysis, pid_t pid) {
  const absl::StatusOr<std::vector<OpenLedger>> ledgers = LedgersOfProcess(pid);
  if (!ledgers.ok()) {
    Refuse(ledgers.status());
    return Input::kUnreadable;
  }
  Input input = Input::kRead;
  for (const OpenLedger& ledger : *ledgers) {
    Progress::SayLedger(static_cast<size_t>(&ledger - ledgers->data()), ledgers->size());
    const absl::Status added = AddLedger(analysis, ledger.Read());
    if (added.ok()) continue;
    Refuse(added);
    input = Input::kPartlyRead;
  }
  return analysis.report().processes.empty() ? Input::kUnreadable : input;
}

}  // namespace cudaledger::analyzer
