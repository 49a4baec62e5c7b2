// What the user has asked of a report's form.
#pragma once

#include <ostream>

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

struct RenderOptions {
  std::optional<size_t> top;
  bool all = false;
  bool list = false;
  bool colour = false;
  bool by_count = false;
  bool source = false;
  std::vector<std::string> fail_on = {};
  bool largest_holders = false;
};

using Renderer = void (*)(const MergedReport& merged, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
