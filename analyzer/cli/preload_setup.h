// Finds the preload, and works out the variables that load it.
#pragma once

#include "analyzer/cli/settings.h"

namespace cudaledger::analyzer {

using Variables = std::vector<std::pair<std::string, std::string>>;

// This program's own path.
std::string AnalyzerPath();
absl::StatusOr<std::string> FindPreload();

// LD_PRELOAD, keeping what it holds already, and a variable for each flag given, with paths made absolute.
absl::StatusOr<Variables> PreloadVariables(const Settings& settings);

// Where ledgers are meant to go, as an absolute path.
std::string OutputFolder(const Settings& settings);

}  // namespace cudaledger::analyzer
