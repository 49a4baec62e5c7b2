// Lays out the tables of keeping libraries, frameworks and bindings.
#include "analyzer/cli/held_rules.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <string>

#include "analyzer/frameworks/frameworks.h"
#include "catalog/kinds.h"
#include "catalog/libraries.h"

namespace cudaledger::analyzer {

void RenderHeldRules(std::ostream& out) {
  out << "What the code below makes is kept on purpose (`held` in JSON), and no finding unless it grows.\n"
         "Only the code that made the call counts, not its callers. Patterns are FILE or FILE:FUNCTION, as "
         "in\n"
         "suppressions, and the first rule that matches applies.\n\nThe CUDA runtime\n  kinds:";
  for (const KindInfo& kind : kKinds) {
    if (kind.Is(kRuntimeKeeps)) out << ' ' << kind.name;
  }
  out << "\n\nCUDA's libraries, except for what they hand to their caller\n";
  for (const Library& library : kLibraries) {
    if (library.KeepsResources()) out << fmt::format("  {:<18} {}\n", library.title, library.files);
  }
  std::string bindings;
  for (const Framework& framework : Frameworks()) {
    for (const HeldRule& rule : framework.rules) {
      out << fmt::format("\n{}{}: {}\n  kinds: {}\n  code:  {}\n", rule.held_by,
                         rule.type == HeldRule::kCache ? " (a cache)" : "", rule.reason,
                         rule.kinds == "*" ? "all" : rule.kinds, rule.code);
      if (rule.only_built_by_triton) out << "  only in Triton's cache, whose folders are named by hashes\n";
    }
    if (const auto [name, code] = framework.binding; !code.empty())
      bindings += fmt::format("  {:<18} {}\n", name, code);
  }
  out << "\nBindings, whose calls count as their caller's\n" << bindings;
}

}  // namespace cudaledger::analyzer
