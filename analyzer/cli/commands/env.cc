// cudaledger env.
#include <iostream>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/preload_setup.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {

int EnvCommand(const Invocation& invocation) {
  const absl::StatusOr<Variables> variables = PreloadVariables(invocation.settings);
  if (!variables.ok()) return Refuse(variables.status());
  for (const auto& [name, value] : *variables)
    std::cout << (invocation.as_exports ? "export " : "") << name << '=' << ShellQuoted(value) << '\n';
  return 0;
}

}  // namespace cudaledger::analyzer
