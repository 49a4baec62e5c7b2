// Makes the wrappers and exports for the driver's rows of the catalog.
#include "preload/sources/interpose/actions/context_actions.h"
#include "preload/sources/interpose/actions/graph_actions.h"
#include "preload/sources/interpose/actions/pool_actions.h"
#include "preload/sources/interpose/actions/shared_memory_actions.h"
#include "preload/sources/interpose/binding/lookups.h"
#include "preload/sources/interpose/wrappers.h"

namespace cudaledger::preload {
namespace rows {

using enum Kind;

// cuda.h defines many of these names as macros, so `name` is used only with # and ##.
#define DRIVER_HOOK(name, suffix, version, ...)                                                           \
  CUDALEDGER_ROW(Row_##name##suffix, #name, #name #suffix, std::remove_pointer_t<PFN_##name##_##version>, \
                 __VA_ARGS__)                                                                             \
  CUDALEDGER_DEFINE_EXPORT(Export_##name##suffix, #name #suffix, Row_##name##suffix)
#include "catalog/rows.inc"

}  // namespace rows

std::span<Hook* const> DriverHooks() {
  static constexpr Hook* kHooks[] = {
#define DRIVER_HOOK(name, suffix, ...) &Wrappers<rows::Row_##name##suffix>::hook,
#include "catalog/rows.inc"
  };
  return kHooks;
}

}  // namespace cudaledger::preload
