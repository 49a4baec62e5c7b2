// Makes the wrappers and exports for the rows of the libraries' table.
#include "preload/hooks/library_actions.h"
#include "preload/hooks/sonames.h"
#include "preload/hooks/wrappers.h"

namespace cudaledger {
namespace rows {

using enum Kind;
using Long = long long;
struct NcclUniqueId {
  char bytes[128];
};

constexpr Hook::Family FamilyOf(std::string_view library) {
  return library == "RUNTIME" ? Hook::kRuntime : Hook::kLibrary;
}

// The loader binds a reference without a version to the version script's first node, CUDALEDGER. An export
// with no version at all could also capture references that have one, and lose what they asked for.
#define ALIAS(token, soname, symbol, Row, at, version)                                                  \
  CUDALEDGER_DEFINE_EXPORT(Export_##Row##_##token, "cudaledger_alias_" symbol "_" #token, Row, version) \
  __asm__(".symver cudaledger_alias_" symbol "_" #token ", " symbol at soname);
#define VERSIONED(token, soname, symbol, Row) ALIAS(token, soname, symbol, Row, "@", soname)
#define HOOK(library, name, suffix, parameters, ...)                                                        \
  CUDALEDGER_ROW(Row_##name##suffix, FamilyOf(#library), #name, #name #suffix, int parameters, __VA_ARGS__) \
  ALIAS(plain, "CUDALEDGER", #name #suffix, Row_##name##suffix, "@@", nullptr)                              \
  CUDALEDGER_SONAMES_##library(VERSIONED, #name #suffix, Row_##name##suffix)
#include "preload/hooks/library_table.inc"
#undef HOOK

}  // namespace rows

std::span<Hook* const> LibraryHooks() {
  static constexpr Hook* kHooks[] = {
#define HOOK(library, name, suffix, ...) &Wrappers<rows::Row_##name##suffix>::hook,
#include "preload/hooks/library_table.inc"
#undef HOOK
  };
  return kHooks;
}

}  // namespace cudaledger
