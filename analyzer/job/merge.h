// Merges what a group's processes have in common, and finds those that differ.
#pragma once

#include "analyzer/job/group.h"

namespace cudaledger::analyzer {

// Needs the group's processes in order, and its restarts.
void MergeGroup(Group& group);

}  // namespace cudaledger::analyzer
