// Says why memory ran out: because of growth, fragmentation, other processes, or one step that needs too
// much.
#include <cmath>

#include "analyzer/attribution/block_stacks.h"
#include "analyzer/attribution/owning_library.h"
#include "analyzer/frameworks/frameworks.h"
#include "analyzer/growth/rule.h"
#include "analyzer/pools/passes.h"

namespace cudaledger::analyzer {
namespace {

// The driver never hands out the last of a device, and the measurement lags a little.
constexpr double kUnusableShare = 1.0 / 256;
// A display server and idle contexts take less than this, and ending them would seldom help.
constexpr double kMinShareOfOthers = 1.0 / 16;

// A cache that the driver refuses frees what it can and asks again. It reports a failure of its own if that
// fails.
bool IsRetriedByCache(const Error& error, const Process& process) {
  const OwningLibrary held_by = OwningLibraryOf(error.stack, *error.kind, false);
  return error.exhausted && held_by.type == OwningLibrary::kFrameworkCache && !error.kind->Is(kOnHost) &&
         !error.kind->Is(Kind::kAsyncMemory) && std::ranges::any_of(process.pools, [&](const Pool& pool) {
           return pool.blocks != nullptr && pool.blocks->pool == held_by.pool &&
                  PoolInfoOf(*pool.blocks).reports_failures;
         });
}

void AddSnapshot(const format::PoolSnapshot& snapshot, const StackReader& stacks, Error& error) {
  error.time_us = snapshot.time_us;
  error.bytes = snapshot.requested_bytes;
  error.by_bytes = error.by_count = stacks.ReadByBytes(snapshot.holders);
  std::ranges::stable_sort(error.by_count, std::greater(),
                           [](const CallAmount& each) { return each.amount.count; });
  error.in_pool = {snapshot.used_bytes,
                   snapshot.reserved_bytes,
                   snapshot.largest_free_bytes,
                   stacks.ReadByBytes(snapshot.pins),
                   {},
                   PoolInfoOf(*error.kind).against_fragmentation};
  const std::vector<CallAmount> most = stacks.ReadByBytes(std::span(snapshot.holders).first(1));
  if (!most.empty() && most.front().amount.count >= kMinMoments &&
      most.front().amount.bytes >= snapshot.used_bytes / 2)
    error.in_pool->pile = most.front();
}

// What a device had at a failure. All are missing if it was not measured.
struct DeviceState {
  double capacity = kMissing;
  double own = kMissing;
  double others = kMissing;
};

DeviceState StateAt(const History& history, const Error& error) {
  const auto known = history.devices.find(error.device);
  if (known == history.devices.end() || history.buckets == 0 || known->second.capacity == 0 ||
      known->second.process.mean.empty() || known->second.used.mean.empty())
    return {};
  const size_t bucket = std::min<size_t>(error.time_us / history.bucket_us, history.buckets - 1);
  const double own = ValueAt(known->second.process, bucket);
  // A bucket's mean lags behind a burst, which the pool's own figure has.
  return {static_cast<double>(known->second.capacity),
          std::fmax(own, error.in_pool ? static_cast<double>(error.in_pool->reserved) : own),
          ValueAt(known->second.used, bucket) - own};
}

void FindCause(const History& history, const Process& process, Error& error) {
  const auto asked = static_cast<double>(error.bytes);
  const DeviceState device = StateAt(history, error);
  const double room = std::max(device.capacity - device.own - device.others, 0.0);
  const bool device_was_full = room < asked + kUnusableShare * device.capacity;
  const auto free = static_cast<double>(error.in_pool ? error.in_pool->free() : 0);
  const bool cache_unseen = std::ranges::any_of(process.pools, [&](const Pool& pool) {
    return pool.device == error.device && !pool.why_no_verdict.empty();
  });
  if (error.caused_by) {
    error.cause = Error::kGrowth;
  } else if (error.bytes == 0 || error.kind->Is(kOnHost)) {
    error.cause = Error::kUnknown;
  } else if (free >= asked || (free > 0 && room < asked && free + room >= asked)) {
    error.cause = Error::kFragmentation;
  } else if (device_was_full && device.others > kMinShareOfOthers * device.capacity &&
             device.own + asked <= device.capacity) {
    error.cause = Error::kOtherProcess;
    error.others_bytes = static_cast<uint64_t>(device.others);
  } else if (error.in_pool) {
    // Many blocks from one stack may be a leak that was too quick to judge.
    const std::optional<CallAmount>& pile = error.in_pool->pile;
    const bool may_be_leak =
        pile && static_cast<double>(pile->amount.count) > kMinKeptHandles &&
        static_cast<double>(error.bytes) < kClearShare * static_cast<double>(error.in_pool->used) &&
        process.pools_warm_us == 0;
    // What was made before attaching may have piled up too.
    error.cause = may_be_leak || process.attached ? Error::kUnknown : Error::kTooLarge;
  } else if (!cache_unseen &&
             (asked > device.capacity || (device_was_full && asked >= kClearShare * device.own))) {
    error.cause = Error::kTooLarge;
  }
}

}  // namespace

void AddPoolFailures(const Ledger& ledger, const StackReader& stacks, Process& process) {
  std::erase_if(process.errors, [&](const Error& error) {
    return error.kind->pool != nullptr ? IsHandledByFramework(error.stack, *error.kind)
                                       : IsRetriedByCache(error, process);
  });
  for (const format::PoolSnapshot* snapshot : LatestSnapshots(ledger)) {
    const format::Site* site = ledger.sites.Find(snapshot->failed_site);
    if (site == nullptr || ledger.KindOf(*site).pool == nullptr) continue;
    const AttributedStack stack = stacks.Read(*site);
    for (Error& error : process.errors) {
      if (error.kind == &ledger.KindOf(*site) && error.device == site->device &&
          error.stack.frames == stack.frames)
        AddSnapshot(*snapshot, stacks, error);
    }
  }
  // The older blocks would pass for gaps.
  for (Error& error : process.errors) {
    if (process.attached && error.in_pool) error.in_pool->largest_free = 0, error.in_pool->pins.clear();
  }
}

void FindCausesOfFailures(const History& history, Process& process) {
  for (Error& error : process.errors) {
    if (error.exhausted) FindCause(history, process, error);
  }
}

}  // namespace cudaledger::analyzer
