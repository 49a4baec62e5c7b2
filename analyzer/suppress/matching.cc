// Follows a rule's frames outwards through a stack.
#include "analyzer/suppress/matching.h"

#include <utility>

#include "analyzer/attribution/pattern.h"
#include "analyzer/symbols/names.h"

namespace cudaledger::analyzer {
namespace {

bool IsAt(const CodePlace& place, const Frame& frame, const AttributedStack& stack, FoundLine::How least) {
  if (!MatchesPattern(place.path, place.line != 0 ? frame.file : frame.module->path) &&
      !MatchesPattern(place.path, "/" + (place.line != 0 ? frame.file : frame.module->path)))
    return false;
  if (place.line == 0) {
    // An offset means nothing in another build, where the function's name must do.
    if (place.hash != 0 && place.hash != frame.module->build_hash) return !frame.function.empty();
    return frame.offset == place.offset;
  }
  const LineHashes* source = place.hash == 0 ? nullptr : stack.sources->HashesOf(frame);
  if (source == nullptr) return frame.line == place.line;
  const FoundLine found = source->Find(place.hash, place.line);
  return found.how >= least && found.line == frame.line;
}

bool MatchesFrame(const FramePattern& wanted, const Frame& frame, const AttributedStack& stack,
                  FoundLine::How least) {
  const auto matches = [&](const std::string& text) {
    return !text.empty() && MatchesPattern(wanted.text, text);
  };
  const bool named = matches(frame.function) || matches(frame.full_name) ||
                     matches(StableFunctionName(frame)) || matches(frame.file) ||
                     matches(frame.module->path) ||
                     (wanted.text == kGeneratedCodePattern && IsGeneratedCode(frame)) ||
                     (wanted.text_as_place && IsAt(*wanted.text_as_place, frame, stack, least));
  return named && (!wanted.at || IsAt(*wanted.at, frame, stack, least));
}

// Every call passes through these, whichever line made it.
bool IsCudaItself(const AttributedStack& stack, size_t frame) {
  const FrameCategory category = stack.frames[frame]->category;
  return frame < stack.runtime_frames || category == FrameCategory::kCudaRuntime ||
         category == FrameCategory::kDriver || category == FrameCategory::kCudaledger;
}

// Such as __libc_start_main or start_thread, which are under all that a thread does.
bool StartsThread(const AttributedStack& stack, size_t frame) {
  return frame > stack.blame &&
         std::ranges::all_of(std::span(stack.frames).subspan(frame),
                             [](const Frame* each) { return each->category == FrameCategory::kSystem; });
}

// By frame: how well the rule's frames so far match, if the last of them is that one.
using RuleEnds = std::vector<RuleMatch>;

RuleMatch MatchAt(const AttributedStack& stack, size_t frame) {
  return IsCudaItself(stack, frame) || StartsThread(stack, frame) ? RuleMatch::kEveryCall
                                                                  : RuleMatch::kProgram;
}

RuleEnds FirstEnds(const Rule& rule, const AttributedStack& stack, FoundLine::How least) {
  RuleEnds ends(stack.frames.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    // Whether a script or its package is blamed depends on the rest of the run, and a rule must not.
    if (rule.blamed_only && i != stack.blame && i != stack.own_frame && i != stack.package_frame) continue;
    if (MatchesFrame(rule.frames.front(), *stack.frames[i], stack, least)) ends[i] = MatchAt(stack, i);
  }
  return ends;
}

// Frames that are not on the call path may be passed over. `inner` is how the call itself matches.
RuleEnds NextEnds(const FramePattern& wanted, const RuleEnds& earlier, RuleMatch inner,
                  const AttributedStack& stack, const std::vector<size_t>& path, FoundLine::How least) {
  RuleEnds ends(earlier.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    if (inner != RuleMatch::kNone && MatchesFrame(wanted, *stack.frames[i], stack, least))
      ends[i] = std::max(inner, MatchAt(stack, i));
    if (!wanted.after_any && std::ranges::binary_search(path, i)) inner = RuleMatch::kNone;
    inner = std::max(inner, earlier[i]);
  }
  return ends;
}

}  // namespace

std::string StableFunctionName(const Frame& frame) {
  if (const std::string_view stem = InitializerStem(frame.function); !stem.empty()) return std::string(stem);
  std::string bare = BareName(frame.function);
  if (bare == "lambda" || bare.ends_with("::lambda")) return bare;
  // Without parameters, which is all that some debug info has.
  return frame.function.substr(0, frame.function.find('('));
}

RuleMatch MatchRule(const Rule& rule, const AttributedStack& stack, FoundLine::How least) {
  const FramePattern& first = rule.frames.front();
  if (stack.frames.empty() && first.text == kNoStackPattern) return RuleMatch::kProgram;
  RuleMatch call = RuleMatch::kNone;
  if (!rule.blamed_only && !first.at) {
    if (MatchesPattern(first.text, stack.hooked_api) || MatchesPattern(first.text, stack.api))
      call = RuleMatch::kEveryCall;
  }
  RuleEnds ends = FirstEnds(rule, stack, least);
  const auto best = [&] { return ends.empty() ? call : std::max(call, std::ranges::max(ends)); };
  if (best() == RuleMatch::kNone || (rule.frames.size() == 1 && !rule.outermost)) return best();
  const std::vector<size_t> path = CallPath(stack);
  for (size_t i = 1; i < rule.frames.size() && best() != RuleMatch::kNone; ++i)
    ends = NextEnds(rule.frames[i], ends, std::exchange(call, RuleMatch::kNone), stack, path, least);
  if (rule.outermost && !path.empty()) {
    std::fill_n(ends.begin(), path.back(), RuleMatch::kNone);
    call = RuleMatch::kNone;
  }
  return best();
}

}  // namespace cudaledger::analyzer
