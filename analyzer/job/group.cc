// Sorts a report's processes into jobs and programs.
#include "analyzer/job/group.h"

#include <tuple>

#include "analyzer/discovery/torchrun.h"

namespace cudaledger::analyzer {
namespace {

// With more groups than this, those with nothing to tell become one.
constexpr size_t kFewGroups = 3;

bool AreRelated(const format::JobInfo& a, const format::JobInfo& b) {
  return a.family == b.family || a.DescendsFrom(b) || b.DescendsFrom(a);
}

Processes RanksOfJob(const Report& report, uint64_t job) {
  Processes ranks;
  for (const Process& process : report.processes) {
    if (process.rank_info.rank && process.rank_info.record.job == job) ranks.push_back(&process);
  }
  return ranks;
}

// Empty unless the processes are one torchrun launch.
std::map<const Process*, int> AttemptsOf(const Processes& processes) {
  std::vector<JobProcess> job;
  for (const Process* process : processes) {
    job.push_back({&process->rank_info.record, process->host, process->start_unix_us,
                   process->start_unix_us + process->duration_us});
  }
  std::map<const Process*, int> attempts;
  if (const std::optional<std::vector<int>> numbers = NumberAttempts(job)) {
    for (size_t i = 0; i < processes.size(); ++i) attempts[processes[i]] = (*numbers)[i];
  }
  return attempts;
}

// One report may hold several launches under one ID. They show as a rank that unrelated processes claim.
std::set<uint64_t> ReusedJobs(const Report& report) {
  std::map<std::tuple<uint64_t, int, int>, const format::JobInfo*> eldest;
  std::set<uint64_t> reused;
  for (const bool check : {false, true}) {
    for (const Process& process : report.processes) {
      const format::JobInfo& job_info = process.rank_info.record;
      if (job_info.rank < 0) continue;
      const format::JobInfo*& first = eldest[{job_info.job, job_info.restart, job_info.rank}];
      if (first == nullptr || first->DescendsFrom(job_info)) first = &job_info;
      if (check && !AreRelated(*first, job_info)) reused.insert(job_info.job);
    }
  }
  // The attempts of one torchrun launch look the same if no restart was counted between them.
  std::erase_if(reused, [&](uint64_t job) { return !AttemptsOf(RanksOfJob(report, job)).empty(); });
  return reused;
}

std::vector<Processes> Partition(const Report& report) {
  // A spawned worker's command line does not name the program, but its family's head does.
  std::map<uint64_t, const Process*> heads;
  for (const Process& process : report.processes) {
    const format::JobInfo& job_info = process.rank_info.record;
    if (job_info.family == 0 || job_info.rank >= 0) continue;
    if (!heads.contains(job_info.family) || job_info.family == job_info.process)
      heads[job_info.family] = &process;
  }
  const std::set<uint64_t> reused = ReusedJobs(report);
  std::map<std::tuple<uint64_t, uint64_t, std::string>, size_t> numbers;
  std::vector<Processes> parts;
  for (const Process& process : report.processes) {
    const format::JobInfo& job_info = process.rank_info.record;
    std::tuple<uint64_t, uint64_t, std::string> key{job_info.job, 0, ""};
    if (job_info.rank < 0) {
      key = {0, 0, ProgramOf(heads.contains(job_info.family) ? *heads[job_info.family] : process)};
    } else if (reused.contains(job_info.job)) {
      key = {job_info.job, job_info.rendezvous, ProgramOf(process)};
    }
    const auto [entry, fresh] = numbers.try_emplace(key, parts.size());
    if (fresh) parts.emplace_back();
    parts[entry->second].push_back(&process);
  }
  return parts;
}

void FindMissing(const Report& report, Group& group) {
  const RankInfo& first = group.processes.front()->rank_info;
  // One rank's ledger was named, or the launcher started `cudaledger run` for each rank.
  if (report.processes.size() == 1 && (report.folder.empty() || first.has_run_id)) return;
  int next = 0;
  for (const RankRange& range : RangesOf(RanksOfJob(report, first.record.job))) {
    if (range.first >= group.world_size) break;
    if (range.first > next) group.missing.push_back({next, range.first - 1});
    next = std::min(range.last, group.world_size - 1) + 1;
  }
  if (next < group.world_size) group.missing.push_back({next, group.world_size - 1});
}

Group MakeGroup(const Report& report, Processes processes, bool mixed) {
  Group group;
  group.mixed = mixed;
  group.processes = std::move(processes);
  if (!mixed) group.attempts = AttemptsOf(group.processes);
  std::ranges::stable_sort(group.processes, {}, [&](const Process* process) {
    const format::JobInfo& job_info = process->rank_info.record;
    return std::tuple(job_info.rank, -group.AttemptOf(*process), job_info.family != job_info.process);
  });
  std::set<std::string_view> hosts;
  for (const Process* process : group.processes) {
    hosts.insert(process->host);
    if (!group.ranked()) continue;
    // An elastic job may have another size after a restart.
    const int attempt = group.AttemptOf(*process);
    if (attempt > group.restarts) group.world_size = 0;
    group.restarts = std::max(group.restarts, attempt);
    if (attempt == group.restarts)
      group.world_size = std::max(group.world_size, process->rank_info.world_size.value_or(0));
  }
  group.hosts = hosts.size();
  if (group.ranked()) FindMissing(report, group);
  MergeGroup(group);
  return group;
}

std::vector<Group> GroupsOf(const Report& report) {
  std::vector<Group> groups;
  for (Processes& part : Partition(report)) groups.push_back(MakeGroup(report, std::move(part), false));
  const auto calm = std::stable_partition(groups.begin(), groups.end(), NeedsAttention);
  std::stable_partition(groups.begin(), calm, [](const Group& group) {
    return !group.findings.empty() &&
           (!group.findings.front().growing.empty() || group.findings.front().lost != 0);
  });
  if (groups.size() <= kFewGroups || groups.end() - calm < 2) return groups;
  Processes rest;
  for (auto group = calm; group != groups.end(); ++group)
    rest.insert(rest.end(), group->processes.begin(), group->processes.end());
  groups.erase(calm, groups.end());
  groups.push_back(MakeGroup(report, std::move(rest), true));
  return groups;
}

}  // namespace

MergedReport MergeReport(const Report& report) {
  std::vector<Group> groups = GroupsOf(report);
  const Verdict verdict = VerdictOn(report, groups);
  return {report, std::move(groups), verdict};
}

}  // namespace cudaledger::analyzer
