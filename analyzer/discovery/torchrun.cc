// Follows each agent's attempts in its own host's time, then matches the nodes' attempts by their rendezvous.
#include "analyzer/discovery/torchrun.h"

#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace cudaledger::analyzer {
namespace {

// The workers that were started together: on one node, or in a TorchrunLaunch on all nodes.
struct Attempt {
  uint64_t TimeFrom(const Attempt& other) const {
    return std::max(start_us, other.start_us) - std::min(start_us, other.start_us);
  }
  bool Overlaps(const Attempt& other) const { return end_us >= other.start_us && other.end_us >= start_us; }
  bool HasRoomFor(const Attempt& part) const {
    return rendezvous == part.rendezvous &&
           std::ranges::none_of(part.ranks, [&](int rank) { return ranks.contains(rank); });
  }

  uint64_t rendezvous;
  int restart;
  std::string_view host;  // Whose clock gives the times.
  uint64_t start_us;
  uint64_t end_us;
  std::set<int> ranks = {};
  std::vector<size_t> processes = {};
};

// One agent's attempts, oldest first.
using AgentAttempts = std::vector<Attempt>;

// Where the variables were not set by torchrun, the parent may be a shell that starts one launch after
// another.
bool CanFollow(const Attempt& before, const format::JobInfo& rank_info) {
  if (rank_info.restart != before.restart) return rank_info.restart > before.restart;
  return rank_info.rendezvous != before.rendezvous ||
         (rank_info.flags & format::JobInfo::kFromTorchrunAgent) != 0;
}

// In the order in which they began.
std::vector<AgentAttempts> AgentsOf(std::span<const JobProcess> job) {
  std::vector<size_t> order(job.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return job[index].start_unix_us; });

  std::vector<AgentAttempts> agents;
  using HostAndProcess = std::pair<std::string_view, uint64_t>;
  std::map<HostAndProcess, size_t> agent_numbers;
  std::map<HostAndProcess, std::pair<size_t, size_t>> agent_and_attempt_of_worker;
  for (const size_t index : order) {
    const JobProcess& process = job[index];
    const format::JobInfo& rank_info = *process.job_info;
    if (rank_info.Agent() == 0 || rank_info.rank < 0) continue;
    // All that one worker runs is of one attempt.
    const auto [worker, is_new_worker] =
        agent_and_attempt_of_worker.try_emplace({process.host, rank_info.Worker()});
    if (is_new_worker) {
      const auto [agent, is_new_agent] = agent_numbers.try_emplace({process.host, rank_info.Agent()});
      const Attempt* last = is_new_agent ? nullptr : &agents[agent->second].back();
      const bool joins_last = last != nullptr && last->restart == rank_info.restart &&
                              last->rendezvous == rank_info.rendezvous &&
                              !last->ranks.contains(rank_info.rank);
      if (!joins_last) {
        if (last == nullptr || !CanFollow(*last, rank_info)) {
          agent->second = agents.size();
          agents.emplace_back();
        }
        agents[agent->second].push_back({rank_info.rendezvous, rank_info.restart, process.host,
                                         process.start_unix_us, process.end_unix_us});
      }
      worker->second = {agent->second, agents[agent->second].size() - 1};
    }
    Attempt& attempt = agents[worker->second.first][worker->second.second];
    attempt.ranks.insert(rank_info.rank);
    attempt.processes.push_back(index);
    attempt.end_us = std::max(attempt.end_us, process.end_unix_us);
  }
  return agents;
}

struct TorchrunLaunch {
  // Merges each of the agent's attempts into the one that it was part of, or else adds it.
  void Add(const AgentAttempts& agent) {
    std::vector<bool> matched(attempts.size());
    for (auto part = agent.begin(); part != agent.end(); ++part) {
      std::vector<size_t> candidates;
      for (size_t number = 0; number < matched.size(); ++number) {
        if (!matched[number] && attempts[number].HasRoomFor(*part)) candidates.push_back(number);
      }
      if (candidates.empty()) {
        attempts.push_back(*part);
        continue;
      }
      // Clocks may differ, so they decide only if the agent missed some of the attempts.
      const auto left = std::ranges::count(part, agent.end(), part->rendezvous, &Attempt::rendezvous);
      const size_t number = std::cmp_equal(left, candidates.size())
                                ? candidates.front()
                                : std::ranges::min(candidates, {}, [&](size_t candidate) {
                                    return attempts[candidate].TimeFrom(*part);
                                  });
      matched[number] = true;
      Attempt& whole = attempts[number];
      whole.restart = std::max(whole.restart, part->restart);
      whole.ranks.insert(part->ranks.begin(), part->ranks.end());
      whole.processes.insert(whole.processes.end(), part->processes.begin(), part->processes.end());
    }
    std::ranges::stable_sort(attempts, {}, &Attempt::start_us);
  }

  // Adds the agents that ran ranks which an attempt lacks, and leaves the others in `agents`.
  // `is_plausible(attempt, part)` has the last word.
  void Complete(std::vector<const AgentAttempts*>& agents, auto is_plausible) {
    const auto fits = [&](const Attempt& part) {
      return std::ranges::any_of(attempts, [&](const Attempt& whole) {
        return whole.HasRoomFor(part) && is_plausible(whole, part);
      });
    };
    for (bool added = true; added;) {
      added = false;
      for (const AgentAttempts*& agent : agents) {
        if (agent == nullptr || std::ranges::none_of(*agent, fits)) continue;
        Add(*std::exchange(agent, nullptr));
        added = true;
      }
    }
    std::erase(agents, nullptr);
  }

  std::vector<Attempt> attempts;
};

// The agent that has seen most attempts gives their order, so it comes first.
std::vector<const AgentAttempts*> LongestFirst(const std::vector<AgentAttempts>& agents) {
  std::vector<const AgentAttempts*> sorted;
  sorted.reserve(agents.size());
  for (auto agent = agents.rbegin(); agent != agents.rend(); ++agent) sorted.push_back(&*agent);
  std::ranges::stable_sort(sorted, std::greater(), [](const AgentAttempts* agent) { return agent->size(); });
  return sorted;
}

}  // namespace

std::vector<size_t> WholeLaunches(std::span<const JobProcess> job, std::span<const size_t> known) {
  const std::vector<AgentAttempts> agents = AgentsOf(job);
  const std::set<size_t> is_known(known.begin(), known.end());
  const auto has_known = [&](const Attempt& attempt) {
    return std::ranges::any_of(attempt.processes, [&](size_t index) { return is_known.contains(index); });
  };
  TorchrunLaunch launch;
  std::vector<const AgentAttempts*> others;
  std::set<std::pair<std::string_view, uint64_t>> host_and_rendezvous_of_others;
  for (const AgentAttempts* agent : LongestFirst(agents)) {
    if (std::ranges::any_of(*agent, has_known)) {
      launch.Add(*agent);
      continue;
    }
    others.push_back(agent);
    for (const Attempt& attempt : *agent)
      host_and_rendezvous_of_others.emplace(attempt.host, attempt.rendezvous);
  }
  // A missing rank must not be filled in from an earlier launch with the same port. Another host's clock may
  // be off, so its times are ignored unless there was such a launch.
  launch.Complete(others, [&](const Attempt& whole, const Attempt& part) {
    return whole.Overlaps(part) || !host_and_rendezvous_of_others.contains({whole.host, whole.rendezvous});
  });
  std::vector<size_t> processes;
  for (const Attempt& attempt : launch.attempts)
    processes.insert(processes.end(), attempt.processes.begin(), attempt.processes.end());
  return processes;
}

std::optional<std::vector<int>> NumberAttempts(std::span<const JobProcess> job) {
  const std::vector<AgentAttempts> agents = AgentsOf(job);
  if (agents.empty()) return std::nullopt;
  std::vector<const AgentAttempts*> others = LongestFirst(agents);
  TorchrunLaunch launch;
  launch.Add(*std::exchange(others.front(), nullptr));
  launch.Complete(others, [](const Attempt&, const Attempt&) { return true; });

  std::vector<int> numbers(job.size(), -1);
  int number = -1;
  for (const Attempt& attempt : launch.attempts) {
    // torchrun's count is higher if an attempt failed before it used CUDA.
    number = std::max(std::min(number, std::numeric_limits<int>::max() - 1) + 1, attempt.restart);
    for (const size_t index : attempt.processes) numbers[index] = number;
  }
  if (std::ranges::count(numbers, -1) != 0) return std::nullopt;
  return numbers;
}

}  // namespace cudaledger::analyzer
