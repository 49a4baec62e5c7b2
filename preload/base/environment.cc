// Keeps a copy of the few variables that matter.
#include "preload/base/environment.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>

#include "preload/base/console.h"
#include "preload/base/text.h"

namespace cudaledger::preload {
namespace {

constexpr std::string_view kKeptPrefixes[] = {
    "CUDALEDGER_", "LD_LIBRARY_PATH=", "NO_COLOR=", "TERM=", "SUDO_UID=", "SUDO_GID="};
constexpr size_t kMaxVariables = 64;

char kept_text[64 * 1024];
char* kept[kMaxVariables + 1];
char starting_folder[PATH_MAX];

}  // namespace

void RememberEnvironment(const char* const* variables) {
  size_t count = 0;
  size_t used = 0;
  for (const char* const* entry = variables; entry != nullptr && *entry != nullptr && count < kMaxVariables;
       ++entry) {
    const std::string_view text = *entry;
    const auto begins = [&](std::string_view prefix) { return text.starts_with(prefix); };
    if (std::ranges::none_of(kKeptPrefixes, begins) || text.size() >= sizeof kept_text - used) continue;
    kept[count++] = static_cast<char*>(std::memcpy(kept_text + used, text.data(), text.size() + 1));
    used += text.size() + 1;
  }
  kept[count] = nullptr;
  if (syscall(SYS_getcwd, starting_folder, sizeof starting_folder) < 0 || starting_folder[0] != '/') {
    starting_folder[0] = '\0';
  }
}

const char* StartingVariable(std::string_view name) {
  for (char* const* entry = kept; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(name) && (*entry)[name.size()] == '=')
      return *entry + name.size() + 1;
  }
  return "";
}

uint64_t NumberSetting(Setting setting) {
  const SettingInfo& info = Info(setting);
  return ParseNumber(info, TextSetting(setting)).value_or(ParseNumber(info, info.default_value).value_or(0));
}

void WarnAboutBadSettings() {
  for (size_t i = 0; i < std::size(kSettings); ++i) {
    const SettingInfo& info = kSettings[i];
    const char* text = TextSetting(static_cast<Setting>(i));
    if (info.reader != SettingInfo::kPreload || info.type == SettingInfo::kText) continue;
    if (*text == '\0' || ParseNumber(info, text)) continue;
    Text<64> range;
    if (info.type != SettingInfo::kSwitch) range.Format(" from %" PRIu64 " to %" PRIu64, info.min, info.max);
    PrintLine("cudaledger: warning: %s=%s is not %s%s; using %s", info.variable, text, Expected(info),
              range.c_str(), info.default_value);
  }
}

const char* StartingFolder() { return starting_folder; }

char* const* AnalyzerEnvironment() { return kept; }

}  // namespace cudaledger::preload
