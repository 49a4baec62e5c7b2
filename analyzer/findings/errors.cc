// Leaves out the failures that are a library's own business, and joins the rest by site.
#include "analyzer/findings/errors.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "analyzer/attribution/owning_library.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kOutOfMemory = 2;

// clang-format off
constexpr std::pair<int, std::string_view> kDriverCodes[] = {
    {1, "invalid value"}, {2, "out of memory"}, {3, "not initialised"}, {4, "shut down"},
    {34, "the driver is a stub"}, {46, "device unavailable"}, {100, "no device"}, {101, "invalid device"},
    {200, "invalid kernel image"}, {201, "invalid context"}, {205, "mapping failed"}, {208, "already mapped"},
    {209, "no binary for this GPU"}, {211, "not mapped"}, {214, "uncorrectable ECC error"}, {218, "invalid PTX"},
    {219, "invalid graphics context"}, {222, "unsupported PTX version"}, {301, "file not found"},
    {304, "a system call failed"}, {400, "invalid handle"}, {401, "illegal state"}, {500, "not found"},
    {700, "an earlier kernel used an illegal address"}, {709, "the context is destroyed"},
    {710, "an earlier kernel failed an assertion"}, {711, "too many peers"}, {712, "already registered"},
    {713, "not registered"}, {719, "an earlier kernel failed"}, {800, "not permitted"}, {801, "not supported"},
    {802, "the system is not ready"}, {803, "the driver's parts do not match"},
    {900, "not permitted during stream capture"}, {901, "the capture was invalidated"}, {999, "unknown error"},
};
// clang-format on

// Each library numbers its results in its own way. These are the ones for a failed allocation.
constexpr std::pair<Kind, int> kLibraryOutOfMemory[] = {
    {Kind::kCufftPlan, 2},      {Kind::kCublasHandle, 3},   {Kind::kCublasLtHandle, 3},
    {Kind::kCusparseHandle, 2}, {Kind::kCusolverHandle, 2}, {Kind::kCurandGenerator, 102}};

std::string_view MeaningOf(const KindInfo& kind, int code) {
  if (!kind.Is(kLibraryHandle)) return cudaledger::analyzer::MeaningOf(code);
  const auto same = [&](const auto& row) { return &Info(row.first) == &kind && row.second == code; };
  return std::ranges::any_of(kLibraryOutOfMemory, same) ? "allocation failed" : "";
}

std::vector<Holder> HoldersOf(std::span<const format::TopSites::Entry> entries, const Ledger& ledger,
                              const StackReader& stacks) {
  std::vector<Holder> holders;
  for (const format::TopSites::Entry& entry : entries) {
    const format::Site* site = ledger.sites.Find(entry.site);
    if (site == nullptr) continue;
    AddHolder(holders,
              {stacks.Read(*site), {&KindNamed(ledger.String(site->kind)), entry.count, entry.bytes}});
  }
  return holders;
}

}  // namespace

std::string_view MeaningOf(int driver_code) {
  const auto* row = std::ranges::find(kDriverCodes, driver_code, &std::pair<int, std::string_view>::first);
  return row == std::end(kDriverCodes) ? std::string_view() : row->second;
}

std::vector<Error> CollectErrors(const Ledger& ledger, const StackReader& stacks) {
  absl::flat_hash_map<uint32_t, const format::TopSites*> latest;
  ledger.holders.ForEach([&](uint32_t, const format::TopSites& holders) {
    const format::TopSites*& known = latest[holders.error];
    if (known == nullptr || known->failure < holders.failure) known = &holders;
  });

  std::vector<Error> errors;
  absl::flat_hash_map<std::tuple<uint64_t, format::StringId, int, int>, size_t> by_site;
  ledger.errors.ForEach([&](uint32_t number, const format::Error& record) {
    const format::Site& site = ledger.sites.slots[record.site];
    Error error;
    error.type = ledger.String(record.type);
    error.kind = &KindNamed(ledger.String(site.kind));
    error.origin = stacks.Read(site);
    // A failure inside a tracked call matters only if that call fails too, which is then reported.
    const bool owned = (site.flags & format::Site::kOwned) != 0;
    if (owned || (error.IsMisuse() && !KeeperOf(error.origin, *error.kind, false).empty())) return;
    if (IsProbe(error.origin, *error.kind, record.code)) return;

    error.count = record.counters.count.Get();
    const auto [entry, fresh] = by_site.try_emplace(
        {IdOf(error.origin, error.kind->name), record.type, record.code, site.device}, errors.size());
    if (!fresh) {
      errors[entry->second].count += error.count;
      return;
    }
    error.device = site.device;
    error.code = record.code;
    error.code_meaning = MeaningOf(*error.kind, record.code);
    error.out_of_memory = !error.IsMisuse() && !error.kind->Is(kLibraryHandle) && record.code == kOutOfMemory;
    error.value = record.value;
    error.bytes = record.bytes_or_offset;
    error.time_us = record.time_us;
    if (const format::Site* related = ledger.sites.Find(record.related_site)) {
      error.related = stacks.Read(*related);
      error.related_kind = &KindNamed(ledger.String(related->kind));
      if (error.IsMisuse()) error.device = related->device;
    }
    // Only its stack is recorded, which shows the call if it went through the runtime.
    if (record.first_release != 0) error.first_release = stacks.Read(record.first_release, "", site.lookup);
    if (const auto holders = latest.find(number); holders != latest.end()) {
      error.by_bytes = HoldersOf(holders->second->by_bytes, ledger, stacks);
      error.by_count = HoldersOf(holders->second->by_count, ledger, stacks);
    }
    errors.push_back(std::move(error));
  });
  std::ranges::stable_sort(errors, std::greater(),
                           [](const Error& error) { return std::tuple(error.IsMisuse(), error.count); });
  return errors;
}

}  // namespace cudaledger::analyzer
