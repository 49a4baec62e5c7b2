// The rules for `held`. In doubt, a resource is the program's.
#include "analyzer/attribution/owning_library.h"

#include <algorithm>
#include <span>

#include "analyzer/frameworks/frameworks.h"
#include "analyzer/frameworks/python_files.h"
#include "analyzer/suppress/rules.h"
#include "catalog/libraries.h"

namespace cudaledger::analyzer {
namespace {

// ncclMemAlloc, cusparseCreateCsrsv2Info and their like hand what they make to the caller.
bool HandsOver(std::string_view entry) {
  return entry.find("Create") != std::string_view::npos || entry.find("Alloc") != std::string_view::npos;
}

bool IsIn(std::string_view code, const Frame& frame) {
  const std::string& file = IsPython(frame) ? frame.file : frame.binary->path();
  return AnyWord(code, [&](std::string_view pattern) {
    const size_t colon = pattern.find(':');
    return MatchesPattern(pattern.substr(0, colon), file) &&
           (colon == std::string_view::npos || MatchesPattern(pattern.substr(colon + 1), frame.function));
  });
}

bool PassesOn(const Frame& frame) {
  // Frames of a static runtime do not, so the module that it was linked into stands for its caller.
  const std::string_view module = frame.binary->name();
  return FindLibrary(module, Library::kRuntime) != nullptr || FindOwningLibrary(module) != nullptr ||
         IsSystemLibrary(module) || IsPythonFile(module) ||
         std::ranges::any_of(Bindings(), [&](const Binding& binding) { return IsIn(binding.code, frame); });
}

std::string_view FrameworkOf(const Origin& origin, const KindInfo& kind) {
  // Without Python frames, the caller of a binding is unknown: it is not the next native frame.
  const bool woven = origin.python_frames != nullptr;
  const auto maker = std::ranges::find_if(origin.frames, [&](const Frame* frame) {
    return !PassesOn(*frame) || (!woven && IsPythonFile(frame->binary->name()));
  });
  if (maker == origin.frames.end()) return "";
  for (const KeeperRule& rule : KeeperRules()) {
    if (rule.only_built_by_triton && !IsBuiltByTriton((*maker)->binary->path())) continue;
    if (IsAmong(kind.name, rule.kinds) && IsIn(rule.code, **maker)) return rule.keeper;
  }
  return "";
}

}  // namespace

std::string_view KeeperOf(const Origin& origin, const KindInfo& kind, bool owned) {
  const bool loaded_on_request = origin.api.starts_with("cudaLibrary") && &kind == &Info(Kind::kLibrary);
  if (!origin.library.empty() && (owned || kind.Is(kRuntimeKeeps) || !HandsOver(origin.library_entry)))
    return origin.library;
  if (origin.through_runtime && kind.Is(kRuntimeKeeps) && !loaded_on_request) return "runtime";
  return owned ? "a library" : FrameworkOf(origin, kind);
}

bool IsFramework(std::string_view keeper) {
  return std::ranges::count(KeeperRules(), keeper, &KeeperRule::keeper) != 0;
}

bool IsProbe(const Origin& origin, const KindInfo& kind, int driver_code) {
  // Expandable segments ask for a fabric handle first, and take another sort if that is refused.
  constexpr int kNotPermitted = 800;
  constexpr int kNotSupported = 801;
  return (driver_code == kNotPermitted || driver_code == kNotSupported) && &kind == &Info(Kind::kVmmHandle) &&
         !KeeperOf(origin, kind, false).empty();
}

std::string_view SwitchOf(std::string_view keeper) {
  const auto rule = std::ranges::find(KeeperRules(), keeper, &KeeperRule::keeper);
  return rule == KeeperRules().end() ? "" : rule->turned_off_by;
}

bool IsCache(std::string_view keeper) {
  return std::ranges::any_of(KeeperRules(), [&](const KeeperRule& rule) {
    return rule.keeper == keeper && rule.sort == KeeperRule::kCache;
  });
}

}  // namespace cudaledger::analyzer
