// Compares two reports, for `cudaledger diff`.
#pragma once

#include "analyzer/model/diff.h"

namespace cudaledger::analyzer {

Changes Compare(const Report& before, const Report& after);

// Whether --error-exitcode applies: a finding rose, there is more of an error, or a side is incomplete.
bool Fails(const Changes& changes, const std::vector<std::string>& fail_on);

}  // namespace cudaledger::analyzer
