// Looks for new ledgers, and reads again those whose processes still ran. Each is held open, so it may be
// moved or deleted.
#include "analyzer/cli/live_report.h"

#include <unistd.h>

#include "analyzer/discovery/listing.h"

namespace cudaledger::analyzer {

bool LiveReport::Follows(const std::string& path) const {
  return std::ranges::any_of(followed_, [&](const Followed& each) { return each.source.path == path; });
}

bool LiveReport::ended() const {
  return !followed_.empty() && std::ranges::none_of(followed_, &Followed::running);
}

absl::StatusOr<std::vector<std::string>> LiveReport::ListPaths() {
  std::error_code error;
  std::vector<std::string> paths;
  if (!std::filesystem::exists(path_, error) && !error) return paths;
  may_resume_ = std::filesystem::is_directory(path_, error);
  if (!may_resume_) return std::vector{path_};
  const absl::StatusOr<Listing> listing = ListTree(path_);
  if (!listing.ok()) return listing.status();
  if (listing->ledgers.empty() && !listing->unreadable.empty()) return listing->unreadable.front();
  for (const absl::Status& problem : listing->unreadable)
    analysis_.report().unreadable.emplace_back(problem.message());
  for (const Listed& listed : NewestRun(listing->ledgers)) paths.push_back(listed.path);
  return paths;
}

absl::Status LiveReport::Discover() {
  if (pid_ != 0) {
    absl::StatusOr<std::vector<OpenLedger>> found = LedgersOfProcess(pid_);
    awaited_ = std::string(found.status().message());
    if (!found.ok()) return absl::IsFailedPrecondition(found.status()) ? absl::OkStatus() : found.status();
    for (OpenLedger& ledger : *found) {
      may_resume_ |= ledger.pid != pid_;
      if (!Follows(ledger.path)) followed_.push_back({std::move(ledger)});
    }
    return absl::OkStatus();
  }
  awaited_ = "no ledger yet at " + path_;
  const absl::StatusOr<std::vector<std::string>> paths = ListPaths();
  if (!paths.ok()) return paths.status();
  // A newer run takes the place of one that has ended.
  if (!paths->empty()) {
    followed_.remove_if([&](const Followed& each) {
      return !each.running && std::ranges::count(*paths, each.source.path) == 0;
    });
  }
  absl::Status problem;
  for (const std::string& path : *paths) {
    if (Follows(path)) continue;
    absl::StatusOr<File> file = File::Open(path);
    problem.Update(file.status());
    if (file.ok()) followed_.push_back({{path, *std::move(file)}});
  }
  return problem;
}

void LiveReport::SumRuleUses() {
  for (size_t rule = 0; RuleUse & sum : analysis_.report().rules) {
    sum = {sum.rule, sum.place};
    for (const Followed& each : followed_) {
      for (const auto field : {&RuleUse::sites, &RuleUse::count, &RuleUse::bytes})
        sum.*field += each.uses[rule].*field;
    }
    ++rule;
  }
}

absl::Status LiveReport::Refresh() {
  Report& report = analysis_.report();
  report.unreadable.clear();
  absl::Status problem = Discover();
  std::map<std::string, Process> earlier;
  for (Process& process : std::exchange(report.processes, {})) {
    const std::string path = process.ledger;
    earlier.try_emplace(path, std::move(process));
  }
  for (Followed& each : followed_) {
    if (const auto last = earlier.find(each.source.path); !each.running && last != earlier.end()) {
      report.processes.push_back(std::move(last->second));
      continue;
    }
    const absl::StatusOr<Ledger> ledger = each.source.Read();
    each.running = ledger.ok() && ledger->in_use;
    problem.Update(ledger.status());
    for (RuleUse& use : report.rules) use = {use.rule, use.place};
    if (ledger.ok()) analysis_.Add(*ledger);
    each.uses = report.rules;
    if (!ledger.ok()) report.unreadable.emplace_back(ledger.status().message());
    // A long run may go through more processes than there are descriptors.
    if (ledger.ok() && !each.running) each.source.file = File(-1);
  }
  SumRuleUses();
  return report.processes.empty() ? problem : absl::OkStatus();
}

}  // namespace cudaledger::analyzer
