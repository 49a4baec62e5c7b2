// What can be told about a command before it runs: whether the preload will reach it.
#pragma once

#include "analyzer/cli/settings.h"

namespace cudaledger::analyzer {

// The file that a shell would run for `name`.
std::optional<std::string> FindProgram(const std::string& name);

// Why the loader will ignore LD_PRELOAD for this file; empty if it will not.
std::string WhyNotPreloaded(const std::string& path);

// For a command such as sudo or docker, which starts the real program without our environment: the lines
// that say what to run instead. Empty for any other.
std::vector<std::string> BetterCommand(const std::vector<std::string>& command, const Settings& settings);

// For a program that is not on the PATH: how to run the file of that name in this folder. Empty if there is
// none.
std::string HintForMissing(const std::string& name);

}  // namespace cudaledger::analyzer
