// Prints a ledger's history as the reader gives it, in JSON, for the tests of the sampler.
#include <fmt/core.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdio>

#include "analyzer/ledger/history.h"
#include "analyzer/ledger/reader.h"

namespace cudaledger::analyzer {
namespace {

std::string Number(double value) { return std::isnan(value) ? "null" : fmt::format("{}", value); }

// `show(item)` gives one element.
template <class Items, class Show>
std::string Joined(const Items& items, Show show) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + show(item);
  return text;
}

std::string Show(const TimeSeries& series) {
  return fmt::format(R"({{"low":[{}],"mean":[{}],"latest":{}}})", Joined(series.low, Number),
                     Joined(series.mean, Number), Number(series.latest));
}

std::string Show(const Holdings& held) {
  return fmt::format(R"({{"count":{},"bytes":{}}})", Show(held.count), Show(held.bytes));
}

std::string Show(const DeviceHistory& device) {
  const std::string other_processes = Joined(device.other_processes, [](const OtherProcess& other) {
    return fmt::format(R"({{"pid":{},"first_bytes":{},"bytes":{}}})", other.pid, other.first_bytes,
                       other.bytes);
  });
  return fmt::format(
      R"({{"capacity":{},"integrated":{},"process":{},"used":{},"pools":{},"vmm":{},"neighbours":[{}]}})",
      device.capacity, device.shares_host_memory, Show(device.process), Show(device.used),
      Show(device.pools_reserved), Show(device.vmm), other_processes);
}

void Print(const Ledger& ledger) {
  const History history = ReadHistory(ledger);
  const auto quoted = [](std::string_view text) { return fmt::format(R"("{}")", text); };
  fmt::print(R"({{"damage":"{}","spans":{},"span_us":{},"latest_us":{},"sites_complete":{},)", ledger.damage,
             history.buckets, history.bucket_us, history.latest_us, history.sites_complete);
  for (const char* key : {format::kMetadataDriverVersion, format::kMetadataSystem, format::kMetadataDevice,
                          format::kMetadataNoHistory})
    fmt::print(R"("{}":[{}],)", key, Joined(ledger.MetadataOf(key), quoted));
  fmt::print(R"("sites":[{}],)",
             Joined(history.sites, [&](format::SiteId site) { return Show(history.Site(site)); }));
  fmt::print(R"("kinds":{{{}}},)", Joined(history.kinds, [](const auto& kind) {
               return fmt::format(R"("{} {}":{})", kind.first.first, kind.first.second, Show(kind.second));
             }));
  fmt::print(R"("devices":{{{}}},)", Joined(history.devices, [](const auto& device) {
               return fmt::format(R"("{}":{})", device.first, Show(device.second));
             }));
  const format::Peak peak = history.peak.value_or(format::Peak{});
  std::vector<uint64_t> holders;
  for (const format::TopSites::Entry& entry : peak.holders) {
    if (entry.site != 0) holders.push_back(entry.bytes);
  }
  fmt::print(R"("peak":{},"peak_holders":[{}],)", peak.bytes, fmt::join(holders, ","));
  fmt::print(R"("resident":{},"descriptors":{},"available":{},"cgroup_used":{},)", Show(history.resident),
             Show(history.descriptors), Show(history.available), Show(history.cgroup_used));
  fmt::print(R"("cgroup_limit":{},"descriptor_limit":{}}})", history.cgroup_limit, history.descriptor_limit);
}

}  // namespace
}  // namespace cudaledger::analyzer

int main(int count, char** arguments) {
  const absl::StatusOr<cudaledger::analyzer::Ledger> ledger =
      cudaledger::analyzer::ReadLedger(count == 2 ? arguments[1] : "");
  if (ledger.ok()) cudaledger::analyzer::Print(*ledger);
  if (!ledger.ok()) fmt::print(stderr, "{}\n", ledger.status().ToString());
  return ledger.ok() ? 0 : 1;
}
