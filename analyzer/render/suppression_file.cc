// Prints a suppression file that hides the current findings and misuse.
#include <set>

#include "analyzer/findings/suppressions.h"
#include "analyzer/render/formats.h"
#include "analyzer/render/phrases.h"

namespace cudaledger {

void RenderSuppressions(const Report& report, const RenderOptions&, std::ostream& out) {
  std::set<std::string> printed;
  const auto print = [&](const std::string& type, const Origin& origin) {
    const std::string rule = Printable(type) + ":" + PatternFor(origin);
    if (printed.insert(rule).second)
      out << "# " << Printable(OneLine(origin)) << '\n' << Printable(rule) << '\n';
  };
  for (const Process& process : report.processes) {
    for (const Site& site : process.sites) {
      if (site.IsFinding())
        print(FindKind(site.kind->name) != nullptr ? site.kind->name : "leak", site.origin);
    }
    for (const Error& error : process.errors) {
      if (error.IsMisuse()) print(error.type, error.origin);
    }
  }
  if (printed.empty()) out << "# There is nothing to suppress.\n";
}

}  // namespace cudaledger
