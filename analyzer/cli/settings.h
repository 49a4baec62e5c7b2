// The value of each setting: from its flag, else from its variable, else its default.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "catalog/kinds.h"
#include "config/settings.h"

namespace cudaledger::analyzer {

class Settings {
 public:
  // A list grows; any other value is replaced.
  void Give(Setting setting, const std::string& value);
  const std::map<Setting, std::string>& given() const { return given_; }

  // A bad flag is an error. A bad variable is only a warning, as in the preload, and is then ignored.
  absl::Status CheckFlags() const;
  std::vector<std::string> BadVariables(SettingInfo::Reader reader) const;

  std::string Text(Setting setting) const;
  std::optional<uint64_t> Number(Setting setting) const { return ParseNumber(Info(setting), Text(setting)); }
  bool IsOn(Setting setting) const { return Number(setting) == 1; }
  std::vector<std::string> List(Setting setting) const;

 private:
  std::map<Setting, std::string> given_;
};

}  // namespace cudaledger::analyzer
