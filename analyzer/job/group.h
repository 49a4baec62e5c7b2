// Groups a report's processes by job or program, merges each group, and gives the verdict.
#pragma once

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

// The groups with findings come first.
MergedReport MergeReport(const Report& report);

// The steps of MergeReport. The first needs the group's processes in order, and its restarts.
void MergeGroup(Group& group);
Verdict VerdictOn(const Report& report, const std::vector<Group>& groups);

}  // namespace cudaledger::analyzer
