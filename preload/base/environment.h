// The settings and surroundings that the program started with, before it could change them.
#pragma once

#include <cstdint>
#include <string_view>

#include "config/settings.h"

namespace cudaledger::preload {

// `variables` is as `environ`.
void RememberEnvironment(const char* const* variables);

// Empty if it was not set.
const char* StartingVariable(std::string_view name);
inline const char* TextSetting(Setting setting) { return StartingVariable(Info(setting).variable); }
// The default if the setting was not given, or is bad.
uint64_t NumberSetting(Setting setting);
void WarnAboutBadSettings();

// Empty if unknown.
const char* StartingFolder();

// The NAME=value strings that the analyzer needs, ended by a null pointer.
char* const* AnalyzerEnvironment();

}  // namespace cudaledger::preload
