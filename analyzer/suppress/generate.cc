// Prints a suppression file that hides the current findings and misuse, each on its own call path only.
#include <fmt/core.h>
#include <fmt/format.h>

#include "absl/strings/ascii.h"
#include "analyzer/render/phrases.h"
#include "analyzer/suppress/matching.h"
#include "analyzer/suppress/suppress.h"

namespace cudaledger::analyzer {
namespace {

// With a wildcard for each character that the file could not hold, or that would end a pattern.
std::string AsPattern(std::string_view name) {
  std::string pattern(name);
  std::ranges::replace_if(
      pattern,
      [](char c) { return !absl::ascii_isgraph(static_cast<unsigned char>(c)) || c == '#' || c == '^'; },
      '*');
  return pattern;
}

std::string NamePattern(const Frame& frame) {
  if (IsGeneratedCode(frame)) return std::string(kGeneratedCodePattern);
  const std::string name = StableFunctionName(frame);
  if (!name.empty()) return fmt::format("^{}$", AsPattern(name));
  return AsPattern(frame.module->name()) + "$";
}

// "at FILE:LINE HASH" or "at MODULE+OFFSET HASH"; empty for a frame that has neither.
std::string PlacePattern(const Frame& frame, const AttributedStack& stack) {
  if (frame.line > 0 && !FileName(frame.file).empty()) {
    const uint64_t hash = stack.sources->HashOf(frame);
    return fmt::format("at {}:{}{}", AsPattern(FileName(frame.file)), frame.line,
                       hash == 0 ? "" : fmt::format(" {:016x}", hash));
  }
  if (frame.module->name().empty()) return "";
  return fmt::format("at {}+{:#x} {:016x}", AsPattern(frame.module->name()), frame.offset,
                     frame.module->build_hash);
}

// One blamed line may lead to several leaks inside a library without debug info, or inside a package.
std::vector<size_t> FramesOfRule(const AttributedStack& stack) {
  std::vector<size_t> frames;
  for (size_t i = stack.runtime_frames; i < stack.blame; ++i) {
    const Frame& frame = *stack.frames[i];
    const bool in_package = i >= stack.package_frame && IsPython(frame) &&
                            frame.category_name == stack.frames[stack.package_frame]->category_name;
    if (frame.IsUserCode() || in_package) frames.push_back(i);
  }
  std::ranges::copy(CallPath(stack), std::back_inserter(frames));
  return frames;
}

std::string RuleFor(std::string_view type, const AttributedStack& stack) {
  std::string rule = Printable(type) + ":";
  const std::vector<size_t> path = FramesOfRule(stack);
  if (path.empty() || path.front() == stack.blame) rule += kBlamedOnly;
  if (path.empty()) return fmt::format("{}{}\n", rule, kNoStackPattern);
  for (const size_t number : path) {
    const Frame& frame = *stack.frames[number];
    const bool first = number == path.front();
    rule += (first ? "" : "  from ") + NamePattern(frame);
    if (const std::string place = PlacePattern(frame, stack); !place.empty())
      rule += (first ? "\n  " : " ") + place;
    rule += '\n';
  }
  return stack.cut ? rule : rule + "  outermost\n";
}

}  // namespace

void RenderSuppressions(const MergedReport& merged, const RenderOptions&, std::ostream& out) {
  std::set<std::string> printed;
  const auto print = [&](const std::string& type, const AttributedStack& stack) {
    const std::string rule = RuleFor(type, stack);
    if (!printed.insert(rule).second) return;
    out << (printed.size() > 1 ? "\n# " : "# ") << Printable(OneLine(stack)) << '\n' << rule;
  };
  for (const Process& process : merged.report.processes) {
    for (const Site& site : process.sites) {
      if (site.IsFinding())
        print(FindKind(site.kind->name) != nullptr ? site.kind->name : "leak", site.stack);
    }
    for (const Error& error : process.errors) {
      if (error.IsMisuse()) print(error.type_name, error.stack);
    }
  }
  if (merged.report.processes.empty()) {
    out << "# No ledger was found.\n";
  } else if (printed.empty()) {
    out << "# There is nothing to suppress.\n";
  }
}

}  // namespace cudaledger::analyzer
