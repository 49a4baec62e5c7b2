// Merges what a group's processes have in common, and finds those that differ.
#pragma once

#include "analyzer/findings/group.h"

namespace cudaledger {

// Needs the group's processes in order, and its restarts.
void MergeGroup(Group& group);

}  // namespace cudaledger
