// Follows a rule's frames outwards through a stack.
#include "analyzer/suppress/matching.h"

#include <utility>

#include "analyzer/attribution/pattern.h"
#include "analyzer/symbols/names.h"

namespace cudaledger::analyzer {
namespace {

bool IsAt(const CodePlace& place, const Frame& frame, const Origin& origin, FoundLine::How least) {
  if (!MatchesPattern(place.path, place.line != 0 ? frame.file : frame.module->path) &&
      !MatchesPattern(place.path, "/" + (place.line != 0 ? frame.file : frame.module->path)))
    return false;
  if (place.line == 0) {
    // An offset means nothing in another build, where the function's name must do.
    if (place.hash != 0 && place.hash != frame.module->build_hash) return !frame.function.empty();
    return frame.offset == place.offset;
  }
  const LineHashes* source = place.hash == 0 ? nullptr : origin.sources->HashesOf(frame);
  if (source == nullptr) return frame.line == place.line;
  const FoundLine found = source->Find(place.hash, place.line);
  return found.how >= least && found.line == frame.line;
}

bool MatchesFrame(const FramePattern& wanted, const Frame& frame, const Origin& origin,
                  FoundLine::How least) {
  const auto matches = [&](const std::string& text) {
    return !text.empty() && MatchesPattern(wanted.text, text);
  };
  const bool named = matches(frame.function) || matches(frame.full_name) || matches(LastingFunction(frame)) ||
                     matches(frame.file) || matches(frame.module->path) ||
                     (wanted.text == kGeneratedCodePattern && IsGeneratedCode(frame)) ||
                     (wanted.text_as_place && IsAt(*wanted.text_as_place, frame, origin, least));
  return named && (!wanted.at || IsAt(*wanted.at, frame, origin, least));
}

// Every call passes through these, whichever line made it.
bool IsCudaItself(const Origin& origin, size_t frame) {
  const FrameCategory category = origin.frames[frame]->category;
  return frame < origin.runtime_frames || category == FrameCategory::kCudaRuntime ||
         category == FrameCategory::kDriver || category == FrameCategory::kCudaledger;
}

// Such as __libc_start_main or start_thread, which are under all that a thread does.
bool StartsThread(const Origin& origin, size_t frame) {
  return frame > origin.blame &&
         std::ranges::all_of(std::span(origin.frames).subspan(frame),
                             [](const Frame* each) { return each->category == FrameCategory::kSystem; });
}

// By frame: how well the rule's frames so far match, if the last of them is that one.
using RuleEnds = std::vector<RuleMatch>;

RuleMatch MatchAt(const Origin& origin, size_t frame) {
  return IsCudaItself(origin, frame) || StartsThread(origin, frame) ? RuleMatch::kEveryCall
                                                                    : RuleMatch::kProgram;
}

RuleEnds FirstEnds(const Rule& rule, const Origin& origin, FoundLine::How least) {
  RuleEnds ends(origin.frames.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    // Whether a script or its package is blamed depends on the rest of the run, and a rule must not.
    if (rule.blamed_only && i != origin.blame && i != origin.own_frame && i != origin.package_frame) continue;
    if (MatchesFrame(rule.frames.front(), *origin.frames[i], origin, least)) ends[i] = MatchAt(origin, i);
  }
  return ends;
}

// Frames that are not on the call path may be passed over. `inner` is how the call itself matches.
RuleEnds NextEnds(const FramePattern& wanted, const RuleEnds& earlier, RuleMatch inner, const Origin& origin,
                  const std::vector<size_t>& path, FoundLine::How least) {
  RuleEnds ends(earlier.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    if (inner != RuleMatch::kNone && MatchesFrame(wanted, *origin.frames[i], origin, least))
      ends[i] = std::max(inner, MatchAt(origin, i));
    if (!wanted.after_any && std::ranges::binary_search(path, i)) inner = RuleMatch::kNone;
    inner = std::max(inner, earlier[i]);
  }
  return ends;
}

}  // namespace

std::string LastingFunction(const Frame& frame) {
  if (const std::string_view stem = InitializerStem(frame.function); !stem.empty()) return std::string(stem);
  std::string bare = BareName(frame.function);
  if (bare == "lambda" || bare.ends_with("::lambda")) return bare;
  // Without parameters, which is all that some debug info has.
  return frame.function.substr(0, frame.function.find('('));
}

RuleMatch MatchRule(const Rule& rule, const Origin& origin, FoundLine::How least) {
  const FramePattern& first = rule.frames.front();
  if (origin.frames.empty() && first.text == kNoStackPattern) return RuleMatch::kProgram;
  RuleMatch call = RuleMatch::kNone;
  if (!rule.blamed_only && !first.at) {
    if (MatchesPattern(first.text, origin.hooked_api) || MatchesPattern(first.text, origin.api))
      call = RuleMatch::kEveryCall;
  }
  RuleEnds ends = FirstEnds(rule, origin, least);
  const auto best = [&] { return ends.empty() ? call : std::max(call, std::ranges::max(ends)); };
  if (best() == RuleMatch::kNone || (rule.frames.size() == 1 && !rule.outermost)) return best();
  const std::vector<size_t> path = CallPath(origin);
  for (size_t i = 1; i < rule.frames.size() && best() != RuleMatch::kNone; ++i)
    ends = NextEnds(rule.frames[i], ends, std::exchange(call, RuleMatch::kNone), origin, path, least);
  if (rule.outermost && !path.empty()) {
    std::fill_n(ends.begin(), path.back(), RuleMatch::kNone);
    call = RuleMatch::kNone;
  }
  return best();
}

}  // namespace cudaledger::analyzer
