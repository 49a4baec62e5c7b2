// The rules for `held`. In doubt, a resource is the program's.
#include "analyzer/findings/keepers.h"

namespace cudaledger {
namespace {

// ncclMemAlloc, cusparseCreateCsrsv2Info and their like hand what they make to the caller.
bool HandsOver(std::string_view entry) {
  return entry.find("Create") != std::string_view::npos || entry.find("Alloc") != std::string_view::npos;
}

}  // namespace

std::string_view KeeperOf(const Origin& origin, const KindInfo& kind, bool owned) {
  const bool loaded_on_request = origin.api.starts_with("cudaLibrary") && &kind == &Info(Kind::kLibrary);
  if (!origin.library.empty())
    return owned || kind.Is(kRuntimeKeeps) || !HandsOver(origin.library_entry) ? origin.library : "";
  if (origin.through_runtime && kind.Is(kRuntimeKeeps) && !loaded_on_request) return "runtime";
  return owned ? "a library" : "";
}

}  // namespace cudaledger
