// Fails each GoogleTest test that leaves a CUDA resource behind. It needs GoogleTest 1.10 and C++11.
//
// Put this line in any one file of the test program, outside a function or before RUN_ALL_TESTS:
//
//   CUDALEDGER_CHECK_EACH_TEST();
#ifndef CUDALEDGER_GTEST_LISTENER_H_
#define CUDALEDGER_GTEST_LISTENER_H_

#include <gtest/gtest.h>

#include <cstdio>
#include <string>
#include <vector>

#include "cudaledger.h"

#define CUDALEDGER_CHECK_EACH_TEST() \
  static const bool cudaledger_checks_each_test __attribute__((unused)) = ::cudaledger::CheckEachTest()

namespace cudaledger {

// A test lasts from before its fixture is made until after that is destroyed, so a suite's set-up is outside.
class LeakListener : public ::testing::EmptyTestEventListener {
 public:
  void OnTestSuiteStart(const ::testing::TestSuite& suite) override { cudaledger_checkpoint(suite.name()); }

  void OnTestStart(const ::testing::TestInfo& test) override {
    if (!cudaledger_active())
      SayOnce("the leak check is inactive. Run the tests with `cudaledger run -- PROGRAM`.\n");
    start_ = cudaledger_checkpoint((std::string(test.test_suite_name()) + "." + test.name()).c_str());
  }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    const cudaledger_alive alive = cudaledger_alive_since(start_, text_.data(), text_.size());
    if (alive.handles != 0 || alive.reclaimed != 0) {
      ADD_FAILURE_AT(test.file(), test.line()) << "cudaledger: this test did not release what it made.\n\n"
                                               << text_.data();
    } else if (alive.known == 0) {
      SayOnce(std::string("the leak check may miss leaks. ") + text_.data());
    }
  }

 private:
  void SayOnce(const std::string& line) {
    if (!has_spoken_) std::fprintf(stderr, "cudaledger: %s", line.c_str());
    has_spoken_ = true;
  }

  cudaledger_moment start_ = 0;
  bool has_spoken_ = false;
  std::vector<char> text_ = std::vector<char>(64 * 1024);
};

// Listeners hear of a test's end in reverse order, and flags such as --gtest_brief append a printer. So this
// one is appended only when the tests begin, or the test would be printed as passed before it fails.
class LeakListenerInstaller : public ::testing::Environment {
 public:
  void SetUp() override {
    if (!installed_) ::testing::UnitTest::GetInstance()->listeners().Append(new LeakListener);
    installed_ = true;
  }

 private:
  bool installed_ = false;
};

inline bool CheckEachTest() {
  static const bool added = ::testing::AddGlobalTestEnvironment(new LeakListenerInstaller) != nullptr;
  return added;
}

}  // namespace cudaledger

#endif  // CUDALEDGER_GTEST_LISTENER_H_
