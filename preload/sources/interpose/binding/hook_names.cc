// Searches the hook tables. They are short, and searched only during look-ups.
#include "preload/sources/interpose/binding/hook_names.h"

#include "preload/base/text.h"

namespace cudaledger::preload {
namespace {

template <class Predicate>
Hook* Find(Predicate matches) {
  for (const std::span<Hook* const> table : {DriverHooks(), LibraryHooks()}) {
    for (Hook* hook : table) {
      if (matches(*hook)) return hook;
    }
  }
  return nullptr;
}

}  // namespace

Hook* FindHook(std::string_view symbol) {
  return Find([&](const Hook& hook) { return symbol == hook.symbol; });
}

std::string_view ApiOf(std::string_view symbol) {
  if (symbol.ends_with("_ptsz") || symbol.ends_with("_ptds")) symbol.remove_suffix(5);
  const std::string_view stem = First(symbol, symbol.find_last_not_of("0123456789") + 1);
  return stem.size() < symbol.size() && stem.ends_with("_v") ? First(stem, stem.size() - 2) : symbol;
}

bool IsTrackedApi(std::string_view symbol) {
  const std::string_view api = ApiOf(symbol);
  return Find([&](const Hook& hook) { return hook.family != Api::kRuntime && api == hook.name; }) != nullptr;
}

}  // namespace cudaledger::preload
