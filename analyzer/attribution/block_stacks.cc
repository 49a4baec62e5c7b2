// Looks for the framework's known functions between the allocation and the blamed line.
#include "analyzer/attribution/block_stacks.h"

#include "analyzer/frameworks/frameworks.h"
#include "catalog/file_names.h"

namespace cudaledger::analyzer {
namespace {

std::span<const Frame* const> FramesOfLibraries(const AttributedStack& stack) {
  return {stack.frames.begin(), std::ranges::find_if(stack.frames, &Frame::IsUserCode)};
}

bool PassesThrough(const AttributedStack& stack, std::string_view functions) {
  return std::ranges::any_of(FramesOfLibraries(stack), [&](const Frame* frame) {
    return AnyWord(functions,
                   [&](std::string_view part) { return frame->function.find(part) != std::string::npos; });
  });
}

}  // namespace

const OwnUse* OwnUseOf(const AttributedStack& stack, const KindInfo& blocks) {
  for (const OwnUse& use : PoolInfoOf(blocks).own_uses) {
    if (PassesThrough(stack, use.functions)) return &use;
  }
  return nullptr;
}

std::string_view BackwardOperationOf(const AttributedStack& stack) {
  constexpr std::string_view kPrefix = "torch::autograd::";
  for (const Frame* frame : FramesOfLibraries(stack)) {
    const std::string_view function = frame->function;
    if (!function.starts_with(kPrefix)) continue;
    const size_t end = function.find("::apply(");
    if (end != std::string_view::npos)
      return function.substr(0, end).substr(function.rfind(':', end - 1) + 1);
  }
  return {};
}

bool IsHandledByFramework(const AttributedStack& stack, const KindInfo& blocks) {
  const PoolInfo& pool = PoolInfoOf(blocks);
  // An exception that comes from another process is constructed again, by other code.
  const bool raised_here = std::ranges::any_of(stack.frames, [&](const Frame* frame) {
    return frame->module->path.find(pool.fails_in) != std::string::npos;
  });
  return (!raised_here && !stack.frames.empty()) || PassesThrough(stack, pool.recovers_in);
}

Concatenation ConcatenationOf(const AttributedStack& stack, const KindInfo& blocks) {
  if (!PassesThrough(stack, PoolInfoOf(blocks).concatenates_in)) return Concatenation::kNone;
  const bool direct = std::ranges::all_of(FramesOfLibraries(stack), [](const Frame* frame) {
    return !IsPython(*frame) || IsFoundation(frame->category_name);
  });
  return direct ? Concatenation::kByUser : Concatenation::kInLibrary;
}

}  // namespace cudaledger::analyzer
