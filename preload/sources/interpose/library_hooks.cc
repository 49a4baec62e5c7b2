// Makes the wrappers and exports for the libraries' rows of the catalog.
#include "preload/sources/interpose/actions/library_actions.h"
#include "preload/sources/interpose/wrappers.h"

namespace cudaledger::preload {
namespace rows {

using enum Kind;
using Long = long long;
// A structure that is passed by value.
template <size_t kSize>
struct Opaque {
  char bytes[kSize];
};

constexpr Api::Family FamilyOf(std::string_view catalog_file) {
  return catalog_file == "runtime" ? Api::kRuntime : Api::kLibrary;
}

// The loader binds a reference without a version to the version script's first node, CUDALEDGER. An export
// with no version at all could also capture references that have one, and lose what they asked for.
#define ALIAS(id, Row, symbol, node, version)                         \
  CUDALEDGER_DEFINE_EXPORT(id, "cudaledger_alias_" #id, Row, version) \
  __asm__(".symver cudaledger_alias_" #id ", " symbol node);

// One alias for each of up to 16 sonames. The preprocessor repeats a macro only when its text is scanned
// again.
#define PARENTHESES ()
#define SCAN_4(...) SCAN(SCAN(SCAN(SCAN(__VA_ARGS__))))
#define SCAN(...) __VA_ARGS__
#define AGAIN() VERSIONED
#define VERSIONED(id, Row, symbol, soname, ...) \
  ALIAS(id, Row, symbol, "@" soname, soname) __VA_OPT__(AGAIN PARENTHESES(id##v, Row, symbol, __VA_ARGS__))
#define ALL_VERSIONED(id, Row, symbol, ...) \
  __VA_OPT__(SCAN_4(SCAN_4(SCAN_4(SCAN_4(VERSIONED(id, Row, symbol, __VA_ARGS__))))))

#define HOOK(name, suffix, parameters, ...)                                                        \
  CUDALEDGER_ROW(Row_##name##suffix, FamilyOf(CATALOG_FILE), #name, #name #suffix, int parameters, \
                 __VA_ARGS__)                                                                      \
  ALIAS(Export_##name##suffix, Row_##name##suffix, #name #suffix, "@@CUDALEDGER", nullptr)         \
  ALL_VERSIONED(Export_##name##suffix##_v, Row_##name##suffix, #name #suffix, SONAMES)
#include "catalog/rows.inc"

}  // namespace rows

std::span<Hook* const> LibraryHooks() {
  static constexpr Hook* kHooks[] = {
#define HOOK(name, suffix, ...) &Wrappers<rows::Row_##name##suffix>::hook,
#include "catalog/rows.inc"
  };
  return kHooks;
}

}  // namespace cudaledger::preload
