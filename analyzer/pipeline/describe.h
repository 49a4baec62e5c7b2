// Reads what a ledger says of its process as a whole: who it is, how it ended, and where --since falls.
#pragma once

#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

Process DescribeProcess(const Ledger& ledger, const History& history, const std::string& since);

}  // namespace cudaledger::analyzer
