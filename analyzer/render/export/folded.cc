// Folded stacks, for flamegraph.pl and speedscope: program, status, frames from the root, call, then a
// weight.
#include <fmt/core.h>
#include <fmt/format.h>

#include "analyzer/render/export/export.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

// The format has no escapes.
std::string FoldedName(std::string_view name) {
  std::string text = Printable(name);
  std::ranges::replace(text, ';', ',');
  return text;
}

}  // namespace

void RenderFolded(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  std::map<std::string, uint64_t> weights;
  for (const Process& process : merged.report.processes) {
    for (const Site& site : process.sites) {
      const uint64_t weight = options.by_count ? site.totals.count : WeightOf(site);
      if (weight == 0) continue;
      std::string line = fmt::format("{};{};", FoldedName(ProgramOf(process)), StatusName(site.status));
      const std::span<const Frame* const> callers = CallersOf(site.stack);
      for (auto frame = callers.rbegin(); frame != callers.rend(); ++frame) {
        line += FoldedName(FrameName(**frame));
        if ((*frame)->line != 0 && (*frame)->IsUserCode())
          line += " (" + FoldedName(FramePlace(**frame)) + ")";
        line += ';';
      }
      // It ends in a bracket, since a last name that ends in a space and digits is taken for a second weight.
      weights[line + FoldedName(fmt::format("{} [{}{}]", site.stack.api, site.kind->name,
                                            site.kind->Is(kSampled) ? ", estimated" : ""))] += weight;
    }
  }
  for (const auto& [line, weight] : weights) out << line << ' ' << weight << '\n';
}

}  // namespace cudaledger::analyzer
