// Leaves out the failures that are a library's own business, and joins the rest by site.
#include <tuple>

#include "analyzer/attribution/owning_library.h"
#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/findings/passes.h"

namespace cudaledger::analyzer {

std::vector<Error> CollectErrors(const Ledger& ledger, const StackReader& stacks) {
  absl::flat_hash_map<uint32_t, const format::TopSites*> latest;
  ledger.holders.ForEach([&](uint32_t, const format::TopSites& holders) {
    const format::TopSites*& known = latest[holders.error];
    if (known == nullptr || known->failure < holders.failure) known = &holders;
  });

  std::vector<Error> errors;
  absl::flat_hash_map<std::tuple<SiteHash, format::StringId, int, int>, size_t> by_site;
  ledger.errors.ForEach([&](uint32_t number, const format::Error& record) {
    const format::Site& site = ledger.sites.slots[record.site];
    Error error;
    error.type_name = ledger.String(record.type);
    const auto* name = std::ranges::find(format::kErrorNames, error.type_name);
    if (name != std::end(format::kErrorNames))
      error.type = static_cast<format::ErrorType>(name - format::kErrorNames);
    error.kind = &ledger.KindOf(site);
    error.stack = stacks.Read(site);
    // A failure inside a tracked call matters only if that call fails too, which is then reported.
    const bool owned = (site.flags & format::Site::kOwned) != 0;
    if (owned || (error.IsMisuse() && !OwningLibraryOf(error.stack, *error.kind, false).empty())) return;
    if (IsProbe(error.stack, *error.kind, record.code)) return;

    error.count = record.counters.count.Get();
    const auto [entry, fresh] = by_site.try_emplace(
        {IdOf(error.stack, error.kind->full_name()), record.type, record.code, site.device}, errors.size());
    if (!fresh) {
      errors[entry->second].count += error.count;
      return;
    }
    error.fingerprint = FingerprintOf(error.stack, error.kind->full_name());
    error.device = site.device;
    error.code = record.code;
    const ResultCode result = FindResult(error.kind->catalog_file, record.code);
    error.code_meaning = result.meaning;
    error.exhausted = !error.IsMisuse() && result.type == ResultCode::kOutOfMemory;
    error.out_of_memory = error.exhausted && !error.kind->Is(kLibraryHandle);
    error.value = record.value;
    error.bytes = record.bytes_or_offset;
    error.time_us = record.time_us;
    if (const format::Site* related = ledger.sites.Find(record.related_site)) {
      error.related = stacks.Read(*related);
      error.related_kind = &ledger.KindOf(*related);
      if (error.IsMisuse()) error.device = related->device;
    }
    // Only its stack is recorded, which shows the call if it went through the runtime.
    if (record.first_release != 0) error.first_release = stacks.Read(record.first_release, "", site.lookup);
    if (const auto holders = latest.find(number); holders != latest.end()) {
      error.by_bytes = stacks.Read(holders->second->by_bytes);
      error.by_count = stacks.Read(holders->second->by_count);
    }
    errors.push_back(std::move(error));
  });
  std::ranges::stable_sort(errors, std::greater(),
                           [](const Error& error) { return std::tuple(error.IsMisuse(), error.count); });
  return errors;
}

}  // namespace cudaledger::analyzer
