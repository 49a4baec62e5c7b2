// Looks calls up in the catalog.
#include "analyzer/attribution/library_calls.h"

#include "absl/container/flat_hash_map.h"
#include "catalog/library_calls.h"

namespace cudaledger::analyzer {
namespace {

const LibraryCall* FindLibraryCall(std::string_view name) {
  static const auto& by_name = *[] {
    auto* calls = new absl::flat_hash_map<std::string_view, const LibraryCall*>;
    for (const LibraryCall& call : kLibraryCalls) calls->emplace(call.name, &call);
    return calls;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace

std::string_view ReleaseOfHandedOut(std::string_view api) {
  const LibraryCall* call = FindLibraryCall(api);
  return call == nullptr ? "" : call->release;
}

bool IsHandedOut(const AttributedStack& stack, const KindInfo& kind) {
  if (stack.library == nullptr || kind.Is(kRuntimeKeeps)) return false;
  if (!stack.release.empty()) return IsMemory(kind);
  // Ledgers from before a call was hooked have what it made, but not the object that owns that.
  const LibraryCall* call = FindLibraryCall(stack.library_entry);
  return (call != nullptr && call->action == LibraryCall::kCreates && !Info(call->kind).Is(kDescriptor)) ||
         (!stack.library_entry.empty() && IsAmong(stack.library_entry, stack.library->unhooked_creates));
}

}  // namespace cudaledger::analyzer
