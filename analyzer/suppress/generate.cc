// Prints a suppression file that hides the current findings and misuse, each on its own call path only.
#include "analyzer/suppress/generate.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "absl/strings/ascii.h"
#include "analyzer/render/phrases.h"
#include "analyzer/suppress/matching.h"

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
  const std::string name = LastingFunction(frame);
  if (!name.empty()) return fmt::format("^{}$", AsPattern(name));
  return AsPattern(frame.module->name()) + "$";
}

// "at FILE:LINE HASH" or "at MODULE+OFFSET HASH"; empty for a frame that has neither.
std::string PlacePattern(const Frame& frame, const Origin& origin) {
  if (frame.line > 0 && !FileName(frame.file).empty()) {
    const uint64_t hash = origin.sources->HashOf(frame);
    return fmt::format("at {}:{}{}", AsPattern(FileName(frame.file)), frame.line,
                       hash == 0 ? "" : fmt::format(" {:016x}", hash));
  }
  if (frame.module->name().empty()) return "";
  return fmt::format("at {}+{:#x} {:016x}", AsPattern(frame.module->name()), frame.offset,
                     frame.module->build_hash);
}

// One blamed line may lead to several leaks inside a library without debug info, or inside a package.
std::vector<size_t> FramesOfRule(const Origin& origin) {
  std::vector<size_t> frames;
  for (size_t i = origin.runtime_frames; i < origin.blame; ++i) {
    const Frame& frame = *origin.frames[i];
    const bool in_package = i >= origin.package_frame && IsPython(frame) &&
                            frame.category_name == origin.frames[origin.package_frame]->category_name;
    if (frame.IsUserCode() || in_package) frames.push_back(i);
  }
  std::ranges::copy(CallPath(origin), std::back_inserter(frames));
  return frames;
}

std::string RuleFor(std::string_view type, const Origin& origin) {
  std::string rule = Printable(type) + ":";
  const std::vector<size_t> path = FramesOfRule(origin);
  if (path.empty() || path.front() == origin.blame) rule += kBlamedOnly;
  if (path.empty()) return fmt::format("{}{}\n", rule, kNoStackPattern);
  for (const size_t number : path) {
    const Frame& frame = *origin.frames[number];
    const bool first = number == path.front();
    rule += (first ? "" : "  from ") + NamePattern(frame);
    if (const std::string place = PlacePattern(frame, origin); !place.empty())
      rule += (first ? "\n  " : " ") + place;
    rule += '\n';
  }
  return origin.cut ? rule : rule + "  outermost\n";
}

}  // namespace

void RenderSuppressions(const MergedReport& merged, const RenderOptions&, std::ostream& out) {
  std::set<std::string> printed;
  const auto print = [&](const std::string& type, const Origin& origin) {
    const std::string rule = RuleFor(type, origin);
    if (!printed.insert(rule).second) return;
    out << (printed.size() > 1 ? "\n# " : "# ") << Printable(OneLine(origin)) << '\n' << rule;
  };
  for (const Process& process : merged.report.processes) {
    for (const Site& site : process.sites) {
      if (site.IsFinding())
        print(FindKind(site.kind->name) != nullptr ? site.kind->name : "leak", site.origin);
    }
    for (const Error& error : process.errors) {
      if (error.IsMisuse()) print(error.type_name, error.origin);
    }
  }
  if (printed.empty()) out << "# There is nothing to suppress.\n";
}

}  // namespace cudaledger::analyzer
