// Applies the first rule that surely matches, or else the first that may.
#include <fmt/format.h>

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/suppress/matching.h"
#include "analyzer/suppress/suppress.h"

namespace cudaledger::analyzer {

void Suppress(const std::vector<Rule>& rules, Process& process, std::vector<RuleUse>& uses) {
  std::set<size_t> too_broad;
  std::map<size_t, std::string> uncertain;  // The first call that each hid.
  // `kept` is true for what the runtime or the driver holds for itself, which such a rule is rightly written
  // for.
  const auto apply = [&](const AttributedStack& stack, auto has_type, uint64_t count, uint64_t bytes,
                         bool kept) -> RuleUse* {
    RuleMatch match = RuleMatch::kNone;
    const auto find = [&](auto from, FoundLine::How least) {
      return std::find_if(from, rules.end(), [&](const Rule& each) {
        const RuleMatch result = has_type(each.type) ? MatchRule(each, stack, least) : RuleMatch::kNone;
        if (result != RuleMatch::kNone) match = result;
        return result != RuleMatch::kNone;
      });
    };
    const auto guess = find(rules.begin(), FoundLine::kEdited);
    if (guess == rules.end()) return nullptr;
    const auto sure = find(guess, FoundLine::kSure);
    const auto number = static_cast<size_t>((sure != rules.end() ? sure : guess) - rules.begin());
    if (sure == rules.end()) uncertain.try_emplace(number, CallAndPlace(stack));
    if (match == RuleMatch::kEveryCall && !kept) {
      too_broad.insert(number);
      ++process.hidden_by_broad_rules;
    }
    RuleUse& use = uses[number];
    ++use.sites;
    use.count += count;
    use.bytes += bytes;
    return &use;
  };
  for (Site& site : process.sites) {
    const auto has_type = [&](std::string_view type) {
      return type == "leak" || type == site.kind->full_name() || IsCoveredBy(*site.kind, type);
    };
    RuleUse* use = site.IsFinding() ? apply(site.stack, has_type, site.totals.count,
                                            site.totals.bytes + site.totals.owned_bytes,
                                            site.held_by.type == OwningLibrary::kCuda)
                                    : nullptr;
    if (use == nullptr) continue;
    use->estimated |= site.kind->Is(kSampled);
    site.status = Status::kSuppressed;
    site.suppressed_by = use->rule;
  }
  std::erase_if(process.errors, [&](const Error& error) {
    return apply(
               error.stack, [&](std::string_view type) { return type == error.type_name; }, error.count, 0,
               false) != nullptr;
  });
  for (const size_t number : too_broad) {
    process.Warn(fmt::format(
        "the rule {} ({}) hides your own leaks: it matches only the call's name, or frames of the "
        "CUDA runtime, the driver or a thread's start, which every such call passes through. Remove "
        "it, or name your own function or file.",
        uses[number].rule, uses[number].place));
  }
  for (const auto& [number, call] : uncertain) {
    process.Warn(
        fmt::format("the rule {} ({}) hides {} by a line that has changed, so this may be a new finding in "
                    "place of the old one. Check it, and generate the rule again.",
                    uses[number].rule, uses[number].place, call));
  }
}

}  // namespace cudaledger::analyzer
