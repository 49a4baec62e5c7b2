// Searches the hook tables. They are searched only during look-ups.
#include "preload/sources/interpose/binding/hook_names.h"

#include "preload/base/text.h"

namespace cudaledger::preload {
namespace {

// Most names differ at their last letter, so this is quicker than measuring them.
template <size_t kSize>
bool Equals(const char (&padded)[kSize], std::string_view text) {
  return !text.empty() && text.size() < kSize && padded[text.size() - 1] == text.back() && text == padded;
}

}  // namespace

Hook* FindHook(std::string_view symbol) {
  for (Hook* hook : DriverHooks()) {
    if (symbol == hook->symbol) return hook;
  }
  for (const LibraryCall& row : kLibraryCalls) {
    if (row.slot == 0 && Equals(row.symbol, symbol)) return &LibraryHook(row);
  }
  return nullptr;
}

std::string_view ApiOf(std::string_view symbol) {
  if (symbol.ends_with("_ptsz") || symbol.ends_with("_ptds")) symbol.remove_suffix(5);
  const std::string_view stem = First(symbol, symbol.find_last_not_of("0123456789") + 1);
  return stem.size() < symbol.size() && stem.ends_with("_v") ? First(stem, stem.size() - 2) : symbol;
}

bool IsTrackedApi(std::string_view symbol) {
  const std::string_view api = ApiOf(symbol);
  return std::ranges::any_of(DriverHooks(), [&](const Hook* hook) { return api == hook->name; }) ||
         std::ranges::any_of(kLibraryCalls, [&](const LibraryCall& row) {
           return row.action != LibraryCall::kRuntimeRelease && Equals(row.name, api);
         });
}

}  // namespace cudaledger::preload
