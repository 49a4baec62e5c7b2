// Sums over the report's parts.
#include "analyzer/model/report.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace cudaledger::analyzer {

const KindInfo& KindNamed(std::string_view name) {
  if (const KindInfo* known = FindKind(name)) return *known;
  static auto& unknown = *new std::map<std::string, KindInfo, std::less<>>;
  const auto [entry, fresh] = unknown.try_emplace(std::string(name));
  const char* own = entry->first.c_str();
  if (fresh) entry->second = {own, own, own, 0, nullptr, nullptr};
  return entry->second;
}

void AddAmount(std::vector<Amount>& amounts, const Amount& more) {
  auto same = std::ranges::find(amounts, more.kind, &Amount::kind);
  if (same == amounts.end()) same = amounts.insert(same, {more.kind});
  same->count += more.count;
  same->bytes += more.bytes;
  for (; same != amounts.begin() &&
         std::tie(same->bytes, same->count) > std::tie(same[-1].bytes, same[-1].count);
       --same) {
    std::iter_swap(same, same - 1);
  }
}

void AddHolder(std::vector<Holder>& holders, Holder more) {
  const std::string line = BlameKey(more.origin);
  const auto same = std::ranges::find_if(holders, [&](const Holder& each) {
    return each.amount.kind == more.amount.kind && each.origin.api == more.origin.api &&
           BlameKey(each.origin) == line;
  });
  if (same == holders.end()) return holders.push_back(std::move(more));
  same->amount.count += more.amount.count;
  same->amount.bytes += more.amount.bytes;
}

void Totals::Add(const Totals& other) {
  for (const auto field : {&Totals::count, &Totals::bytes, &Totals::owned_bytes, &Totals::reserved_bytes,
                           &Totals::owned_host_bytes, &Totals::samples, &Totals::rounding_bytes,
                           &Totals::lent_bytes, &Totals::footprint, &Totals::made, &Totals::unrecorded,
                           &Totals::device_cost, &Totals::host_cost, &Totals::unused_contexts}) {
    this->*field += other.*field;
  }
  for (const Amount& amount : other.owned) AddAmount(owned, amount);
  for (const Amount& amount : other.contents) AddAmount(contents, amount);
}

void Process::Warn(const std::string& warning) {
  notes.insert(notes.begin() + std::ssize(warnings), "Warning: " + warning);
  warnings.push_back(warning);
}

std::set<std::string> WarningsOf(const Report& report) {
  std::set<std::string> warnings;
  for (const Process& process : report.processes)
    warnings.insert(process.warnings.begin(), process.warnings.end());
  return warnings;
}

}  // namespace cudaledger::analyzer
