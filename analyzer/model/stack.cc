// Queries on a stack's frames.
#include "analyzer/model/stack.h"

namespace cudaledger::analyzer {
namespace {

// It runs all of a file's initializers, and its line is the file's last.
constexpr std::string_view kFileInitializer = "_GLOBAL__sub_I_";

// Two frames that have neither a line nor a name are not told apart.
bool IsSamePlace(const Frame& a, const Frame& b) {
  if (a.line != 0 || b.line != 0 || IsPython(a) || IsPython(b)) return a.line == b.line && a.file == b.file;
  if (a.function.empty() || b.function.empty()) return a.function == b.function;
  return a.module == b.module && a.offset == b.offset;
}

}  // namespace

std::string_view InitializerStem(std::string_view function) {
  constexpr std::string_view kVariableInitializer = "__cxx_global_var_init";
  for (const std::string_view stem : {kFileInitializer, kVariableInitializer}) {
    if (function.starts_with(stem)) return stem;
  }
  return {};
}

std::vector<size_t> CallPath(const AttributedStack& stack) {
  const Frame* blamed = stack.Blamed();
  if (blamed == nullptr) return {};
  std::vector<size_t> path{stack.blame};
  for (size_t i = stack.blame + 1; i < stack.frames.size(); ++i) {
    const Frame& frame = *stack.frames[i];
    if (frame.category == FrameCategory::kTestRunner) break;
    if (InitializerStem(frame.function) == kFileInitializer) continue;
    const bool in_blamed_package =
        IsPython(*blamed) && IsPython(frame) && frame.category_name == blamed->category_name;
    if (frame.IsUserCode() || in_blamed_package) path.push_back(i);
  }
  return path;
}

bool IsOnLibraryThread(const AttributedStack& stack) {
  const Frame* blamed = stack.Blamed();
  if (blamed == nullptr || stack.cut || blamed->category == FrameCategory::kSystem) return false;
  return stack.frames.back()->category == FrameCategory::kSystem &&
         std::ranges::none_of(stack.frames, [](const Frame* frame) {
           return frame->IsUserCode() || frame->category == FrameCategory::kPython || IsPython(*frame) ||
                  frame->module->is_program;
         });
}

const Frame* CallerApartFrom(const AttributedStack& stack, const AttributedStack& other) {
  const auto next_own = [](const AttributedStack& of, size_t after) {
    while (++after < of.frames.size() && !of.frames[after]->IsUserCode()) {
    }
    return after;
  };
  for (size_t i = next_own(stack, stack.blame), j = next_own(other, other.blame); i < stack.frames.size();
       i = next_own(stack, i), j = next_own(other, j)) {
    const Frame* frame = stack.frames[i];
    if (j >= other.frames.size() || !IsSamePlace(*frame, *other.frames[j])) return frame;
  }
  return nullptr;
}

}  // namespace cudaledger::analyzer
