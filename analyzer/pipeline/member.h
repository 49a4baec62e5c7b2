// A process's place in its job, and the devices that it used.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

struct DeviceInUse {
  int ordinal = 0;  // As the process numbered it.
  std::string uuid;
  std::string name;
};

struct Member {
  std::optional<int> rank;
  std::optional<int> local_rank;
  std::optional<int> world_size;
  int restart = 0;
  bool has_run_id = false;
  std::string job;       // Empty if the launcher gives none.
  std::string launcher;  // Empty without a rank.
  std::vector<DeviceInUse> devices;
  format::JobInfo record;
};

Member MemberOf(const Ledger& ledger);

}  // namespace cudaledger::analyzer
