// The rules for `held`. In doubt, a resource is the program's.
#include "analyzer/attribution/owning_library.h"

#include "analyzer/attribution/frame_category.h"
#include "analyzer/attribution/library_calls.h"
#include "analyzer/attribution/pattern.h"
#include "analyzer/frameworks/frameworks.h"

namespace cudaledger::analyzer {
namespace {

bool IsIn(std::string_view code, const Frame& frame) {
  const std::string& file = IsPython(frame) ? frame.file : frame.module->path;
  return AnyWord(code, [&](std::string_view pattern) {
    const size_t colon = pattern.find(':');
    return MatchesPattern(pattern.substr(0, colon), file) &&
           (colon == std::string_view::npos || MatchesPattern(pattern.substr(colon + 1), frame.function));
  });
}

bool PassesOn(const Frame& frame) {
  if (frame.passes_on) return *frame.passes_on;
  // Frames of a static runtime do not, so the module that it was linked into stands for its caller.
  const std::string_view module = frame.module->name();
  frame.passes_on = FindLibrary(module, Library::kRuntime) != nullptr ||
                    FindOwningLibrary(module) != nullptr || IsSystemLibrary(module) || IsPythonFile(module) ||
                    std::ranges::any_of(
                        Frameworks(), [&](const Framework& each) { return IsIn(each.binding.code, frame); });
  return *frame.passes_on;
}

OwningLibrary FrameworkOf(const AttributedStack& stack, const KindInfo& kind) {
  // Without Python frames, the caller of a binding is unknown: it is not the next native frame.
  const bool has_python_frames = stack.python_frames != nullptr;
  const auto maker = std::ranges::find_if(stack.frames, [&](const Frame* frame) {
    return !PassesOn(*frame) || (!has_python_frames && IsPythonFile(frame->module->name()));
  });
  if (maker == stack.frames.end()) return {};
  for (const Framework& framework : Frameworks()) {
    for (const HeldRule& rule : framework.rules) {
      if (rule.only_built_by_triton && !IsBuiltByTriton((*maker)->module->path)) continue;
      if (!IsAmong(kind.name, rule.kinds) || !IsIn(rule.code, **maker)) continue;
      return {rule.type == HeldRule::kCache ? OwningLibrary::kFrameworkCache : OwningLibrary::kLibrary,
              std::string(rule.held_by), rule.turned_off_by, framework.pool.name,
              rule.type == HeldRule::kFixed};
    }
  }
  return {};
}

// The mmap module's own calls are not.
bool IsPythonArena(const AttributedStack& stack) {
  const Frame& caller = *stack.frames.front();
  return stack.hooked_api == "mmap" && IsPythonFile(caller.module->name()) &&
         !caller.function.starts_with("new_mmap_object");
}

}  // namespace

OwningLibrary OwningLibraryOf(const AttributedStack& stack, const KindInfo& kind, bool owned) {
  if (kind.pool != nullptr) return {OwningLibrary::kLibrary, kind.pool_title};
  const bool loaded_on_request = stack.api.starts_with("cudaLibrary") && kind.Is(Kind::kLibrary);
  if (stack.library != nullptr && (owned || !IsHandedOut(stack, kind)))
    return {stack.library->role == Library::kDriver ? OwningLibrary::kCuda : OwningLibrary::kLibrary,
            std::string(stack.library->title)};
  if (stack.through_runtime && kind.Is(kRuntimeKeeps) && !loaded_on_request)
    return {OwningLibrary::kCuda, "runtime"};
  if (OwningLibrary framework = FrameworkOf(stack, kind); !framework.empty()) return framework;
  if (owned) return {OwningLibrary::kLibrary, "a library"};
  // Libraries keep descriptors for each shape that they have met, and no call of theirs returns one.
  if (kind.Is(kDescriptor) && stack.unknown_library != nullptr)
    return {OwningLibrary::kLibrary, std::string(stack.unknown_library->module->title())};
  return {};
}

const Frame* UnknownLibraryOf(const AttributedStack& stack, std::span<const std::string> mine) {
  const auto inner = std::span(stack.frames).first(std::min(stack.own_frame, stack.frames.size()));
  const auto maker = std::ranges::find_if(inner, [](const Frame* frame) { return !PassesOn(*frame); });
  if (maker == inner.end() || stack.own_frame >= stack.frames.size()) return nullptr;
  const Frame& frame = **maker;
  const Frame& own = *stack.frames[stack.own_frame];
  // A library that has the user's line further out is the user's, and this is some header or runtime in it.
  const bool is_unknown = !IsPython(frame) && own.line != 0 && frame.module != own.module &&
                          !frame.module->is_program && !frame.module->path.empty() &&
                          !IsFoundation(frame.category_name) && !IsMine(frame, mine);
  return is_unknown ? &frame : nullptr;
}

OwningLibrary AllocatingLibrary(const AttributedStack& stack) {
  for (const Frame* frame : stack.frames) {
    if (frame->category == FrameCategory::kSystem) continue;
    if (frame->category == FrameCategory::kCudaRuntime) return {OwningLibrary::kCuda, "runtime"};
    if (frame->category == FrameCategory::kPython || (frame->IsUserCode() && IsPython(*frame)))
      return {IsPythonArena(stack) ? OwningLibrary::kPythonArenas : OwningLibrary::kLibrary,
              std::string(kPythonItself)};
    return {frame->category == FrameCategory::kDriver ? OwningLibrary::kCuda : OwningLibrary::kLibrary,
            std::string(frame->IsUserCode() ? frame->module->title() : frame->category_name)};
  }
  return {OwningLibrary::kLibrary, std::string(kSystemName)};
}

bool IsProbe(const AttributedStack& stack, const KindInfo& kind, int driver_code) {
  // Expandable segments and NCCL ask for a fabric handle first, and take another sort if that is refused.
  constexpr int kNotPermitted = 800;
  constexpr int kNotSupported = 801;
  return (driver_code == kNotPermitted || driver_code == kNotSupported) && kind.Is(Kind::kVmmHandle) &&
         (stack.library != nullptr || !OwningLibraryOf(stack, kind, false).empty());
}

}  // namespace cudaledger::analyzer
