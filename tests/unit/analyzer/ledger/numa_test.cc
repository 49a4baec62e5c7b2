// The history says which devices have memory that the operating system manages.
#include <gtest/gtest.h>

#include "analyzer/ledger/history.h"
#include "tests/unit/analyzer/fixtures/sample_history.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::analyzer {
namespace {

TEST(NumaNode, OnlyADeviceThatIsOneIsManagedByTheSystem) {
  LedgerBuilder builder;
  HistoryScript script;
  script.gauges[{format::Quantity::kDeviceUsed, 0}] = [](double) { return 1000; };
  script.gauges[{format::Quantity::kDeviceNumaNode, 1}] = [](double) { return 1; };
  PlayHistory(builder.ledger, 1, script);
  const History history = ReadHistory(builder.ledger);
  EXPECT_FALSE(history.devices.at(0).managed_by_os);
  EXPECT_TRUE(history.devices.at(1).managed_by_os);
}

}  // namespace
}  // namespace cudaledger::analyzer
